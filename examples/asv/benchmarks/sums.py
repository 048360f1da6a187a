"""One benchmark of the library, and one that does not use it."""

from checksum import checksum


class Sums:
    params = (65536,)
    param_names = ("size",)

    def setup(self, size: int) -> None:
        self.data = bytes(range(256)) * (size // 256)

    def time_checksum(self, _size: int) -> None:
        checksum(self.data)

    def time_control(self, _size: int) -> None:
        sum(self.data)
