"""Encoding and decoding with numcodecs. It is a plain pytest-benchmark suite."""

import numpy as np
import pytest
from numcodecs import LZ4, Blosc, GZip, Zstd, blosc

# The other codecs use one thread, so Blosc does too.
blosc.use_threads = False

ELEMENTS = 1 << 18
# The first is the reference that the others are compared with. Settings that change the result are in the names.
CODECS = {
    "lz4": LZ4(),
    "zstd": Zstd(level=3),
    "gzip": GZip(level=1),
    "blosc-lz4-shuffle": Blosc(cname="lz4", shuffle=Blosc.SHUFFLE),
    "blosc-zstd-bitshuffle": Blosc(cname="zstd", shuffle=Blosc.BITSHUFFLE),
}


@pytest.fixture(params=["smooth", "small-integers"])
def data(request):
    if request.param == "smooth":
        return np.sin(np.arange(ELEMENTS) / 97).round(3).astype("float32")
    return np.random.default_rng(0).integers(256, size=ELEMENTS, dtype="uint32")


@pytest.mark.parametrize("codec", CODECS)
def test_encode(benchmark, codec, data):
    encoded = benchmark(CODECS[codec].encode, data)
    benchmark.extra_info.update(nbytes=data.nbytes, ratio=data.nbytes / len(encoded))
    assert bytes(CODECS[codec].decode(encoded)) == data.tobytes()


@pytest.mark.parametrize("codec", CODECS)
def test_decode(benchmark, codec, data):
    decoded = benchmark(CODECS[codec].decode, CODECS[codec].encode(data))
    benchmark.extra_info["nbytes"] = data.nbytes
    assert bytes(decoded) == data.tobytes()
