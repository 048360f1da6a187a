"""GPU work in each library. A unit starts one pass over an array, and has its library's own way to wait for it."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from .driver import Card


class Unit(NamedTuple):
    launch: Callable[[], Any]
    # It is given what the last launch returned.
    wait: Callable[[Any], object]


def driver(elements: int) -> Unit:
    card = Card()
    return Unit(card.kernel(elements), lambda _: card.synchronise())


def torch(elements: int) -> Unit:
    """On a stream of its own, which waiting for the default stream would miss."""
    library = import_module("torch")
    array, stream = library.ones(elements, device="cuda"), library.cuda.Stream()
    library.cuda.synchronize()

    def launch() -> Any:
        with library.cuda.stream(stream):
            return array.mul_(array)

    return Unit(launch, lambda _: stream.synchronize())


def cupy(elements: int) -> Unit:
    library = import_module("cupy")
    array, stream = library.ones(elements, "float32"), library.cuda.Stream(non_blocking=True)
    library.cuda.Device().synchronize()

    def launch() -> Any:
        with stream:
            return library.multiply(array, array, out=array)

    return Unit(launch, lambda _: stream.synchronize())


def jax(elements: int) -> Unit:
    library = import_module("jax")
    array, square = library.numpy.ones(elements), library.jit(lambda values: values * values)
    if {device.platform for device in array.devices()} != {"gpu"}:
        raise OSError("JAX is not using the GPU")
    return Unit(lambda: square(array), library.block_until_ready)


def jax_copy(elements: int) -> Unit:
    """A copy to the card, which JAX stages on a thread of its own before the driver hears of it."""
    library = import_module("jax")
    array = import_module("numpy").ones(elements, "float32")
    return Unit(lambda: library.device_put(array), library.block_until_ready)


UNITS: dict[str, Callable[[int], Unit]] = {unit.__name__: unit for unit in (driver, torch, cupy, jax, jax_copy)}
