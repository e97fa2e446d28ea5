"""Decorators for compiled functions, and the cache that keeps their machine code.

Numba's own cache notices a change only in a function's own file, cannot read from a folder that it cannot
write to, and lets parallel processes all compile the same code. This one names each file after everything
that went into it.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import compiler, serialize, sigutils
from numba.core.caching import NullCache
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

from .files import replacing

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = __name__.partition(".")[0]


def compiled(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and run without the interpreter lock."""
    return _dispatcher(function, allocates=True)


def kernel(function: Function) -> Function:
    """Like `compiled`, for a function that makes no arrays. It counts no references, and loads sooner."""
    return _dispatcher(function, allocates=False)


def helper(function: Function) -> Function:
    """A part of compiled functions, inlined into them. Called from Python, it runs as plain Python."""
    options = {"forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(Function, register_jitable(**options)(function))


def _dispatcher(function: Function, allocates: bool) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=allocates)(function)
    if dispatcher is not function:  # NUMBA_DISABLE_JIT leaves it as it is
        dispatcher._cache = _Cache(cast(FunctionType, function), allocates, dispatcher.compile)
        dispatcher.compile = dispatcher._cache.compile_once
    return cast(Function, dispatcher)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _ingredients(value: Any, seen: set[object]) -> object:
    """What numba would build into machine code from `value`: for a function, its callees and constants too."""
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType):
        if value in seen or value.__module__.partition(".")[0] in ("numpy", "numba"):
            return value.__qualname__
        seen.add(value)
        names = list(dict.fromkeys(_names(value.__code__)))
        used = [value.__globals__[name] for name in names if name in value.__globals__]
        for module in used:  # grows, for `package.module.function`
            if isinstance(module, ModuleType) and module.__name__.partition(".")[0] not in ("numpy", "numba"):
                used += [item for name in names if (item := vars(module).get(name)) is not None
                         and not any(item is other for other in used)]  # fmt: skip
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return _ingredients((value.__code__, value.__defaults__, *used, *cells), seen)
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, value.co_varnames, _ingredients(value.co_consts, seen)
    if isinstance(value, tuple):
        return [_ingredients(item, seen) for item in value]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, type):
        return value.__name__, getattr(value, "_fields", None), getattr(value, "__members__", None)
    if isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype):
        return value
    return getattr(value, "__name__", type(value).__name__)


@cache
def _announce() -> None:
    print("tcplab: compiling for this machine; this happens once, and takes some seconds", file=sys.stderr)


class _Cache(NullCache):  # type: ignore[misc]
    _compiling = False  # callees are compiled under their caller's lock

    def __init__(self, function: FunctionType, allocates: bool, compile: Callable[[Any], Any]) -> None:
        self._function, self._allocates, self._compile = function, allocates, compile

    @cached_property
    def _folders(self) -> list[Path]:
        """Code is read from any of these, and written to the first that allows it."""
        if numba.config.CACHE_DIR:
            return [Path(numba.config.CACHE_DIR)]
        personal = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
        return [Path(self._function.__code__.co_filename).parent / "__pycache__", Path(personal, _PACKAGE)]

    @cached_property
    def _writable(self) -> Path | None:
        for folder in self._folders:
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                if os.access(folder, os.W_OK):
                    return folder
        return None

    @cached_property
    def _family(self) -> str:
        """Shared by all versions of this function's code for this kind of machine."""
        processor = numba.core.registry.cpu_target.target_context.codegen().magic_tuple()
        tools = (sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK)
        return f"{self._function.__module__}.{self._function.__name__}-{_digest(processor, tools)}"

    @cached_property
    def _version(self) -> str:
        return f"{self._family}-{_digest(_ingredients(self._function, set()), self._allocates)}"

    def _name(self, signature: Any) -> str:
        return f"{self._version}-{_digest(*map(str, sigutils.normalize_signature(signature)[0]))}.nbc"

    def _stored(self, signature: Any) -> Path | None:
        name = self._name(signature)
        return next((folder / name for folder in self._folders if os.access(folder / name, os.R_OK)), None)

    def _turn(self) -> AbstractContextManager[object]:
        """Of several processes that need the same code, one compiles and the others wait for it."""
        from filelock import FileLock

        return FileLock(self._writable / f"{self._family}.lock") if self._writable else nullcontext()

    def compile_once(self, signature: Any) -> Any:
        with global_compiler_lock:
            if _Cache._compiling or self._stored(signature):
                return self._compile(signature)
            _announce()
            _Cache._compiling = True
            try:
                with self._turn():
                    return self._compile(signature)
            finally:
                _Cache._compiling = False

    def load_overload(self, signature: Any, context: Any) -> Any:
        if not (path := self._stored(signature)):
            return None
        if self._allocates:
            context.refresh()  # sets up the allocator, and takes as long as importing numba
        try:
            # Machine code, trusted as far as the bytecode beside it.
            stored = pickle.loads(path.read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        return compiler.CompileResult._rebuild(context, *stored)

    def save_overload(self, signature: Any, result: Any) -> None:
        if not self._writable or result.library.has_dynamic_globals:
            return
        with suppress(OSError):  # a full disk costs only another compilation
            for old in self._writable.glob(f"{self._family}-*.nbc"):
                if not old.name.startswith(self._version):
                    old.unlink()
            with replacing(self._writable / self._name(signature)) as draft:
                draft.write_bytes(serialize.dumps(result._reduce()))
