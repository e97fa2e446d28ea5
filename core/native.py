"""Shared memory and libc for compiled loops that run beside the interpreter. Linux only."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic

from .compiled import helper

_int, _word = types.int32, types.int64
clock_gettime = types.ExternalFunction("clock_gettime", _int(_int, _word))
nanosleep = types.ExternalFunction("nanosleep", _int(_word, _word))
memmove = types.ExternalFunction("memmove", _word(_word, _word, _word))
send = types.ExternalFunction("send", _word(_int, _word, _word, _int))
recv = types.ExternalFunction("recv", _word(_int, _word, _word, _int))
poll = types.ExternalFunction("poll", _int(_word, _word, _int))


def _define(function: Callable[..., Any]) -> Any:
    return intrinsic(function)


def _loader(width: Any) -> Any:
    """Reads an unsigned number at an address, and sees all that its writer stored before it."""

    def load(_context: Any, _address: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            pointer = builder.inttoptr(arguments[0], context.get_value_type(types.CPointer(width)))
            value = builder.load_atomic(
                pointer, "acquire", width.bitwidth // 8, typ=context.get_value_type(width)
            )
            return builder.zext(value, context.get_value_type(_word))

        return _word(_word), generate

    return _define(load)


load_u8, load_u16, load_u32 = _loader(types.uint8), _loader(types.uint16), _loader(types.uint32)


@_define
def store_u32(_context: Any, _address: Any, _value: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], context.get_value_type(types.CPointer(types.uint32)))
        builder.store_atomic(arguments[1], pointer, "release", 4)
        return context.get_dummy_value()

    return types.void(_word, types.uint32), generate


@helper
def now(timespec: Any, epoch: int) -> float:
    """Seconds since `epoch` on the clock that stamps packets. `timespec` is scratch space for two numbers."""
    clock_gettime(0, timespec.ctypes.data)
    return float(timespec[0] - epoch + timespec[1] * 1e-9)


@helper
def sleep(timespec: Any, under_a_second: float) -> None:
    timespec[0], timespec[1] = 0, int(under_a_second * 1e9)
    nanosleep(timespec.ctypes.data, 0)
