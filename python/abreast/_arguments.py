"""Types and checks that the public functions share."""

import functools
import operator
import sys
from collections.abc import Callable, Iterable
from os import PathLike
from typing import TYPE_CHECKING, ParamSpec, TypeAlias, TypeVar, cast

__all__ = [
    "NO_KEY",
    "Buffer",
    "Path",
    "Progress",
    "is_of",
    "is_one",
    "one_or_many",
    "releases_buffers",
    "secret",
    "thread_count",
    "within",
]

if TYPE_CHECKING:
    from typing_extensions import Buffer
else:
    Buffer = bytes | bytearray | memoryview

Path: TypeAlias = str | bytes | PathLike[str] | PathLike[bytes]
Progress: TypeAlias = Callable[[int, int | None], object]

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class _NoKey(bytes):
    def __repr__(self) -> str:
        return "<no key>"


NO_KEY: bytes = _NoKey()


def secret(key: Buffer) -> bytes | None:
    """A copy of a column's key, or `None` if it was left out. An unset variable must not mean that."""
    if isinstance(key, _NoKey):
        return None
    advice = "so anyone could guess the digests; set the secret, or leave key out for plain digests"
    if key is None:
        raise TypeError(f"key is None, {advice}")
    if isinstance(key, str):
        raise TypeError("key must be bytes-like, not 'str'; use .encode()")
    if not (copy := memoryview(key).tobytes()):
        raise ValueError(f"key is empty, {advice}")
    return copy


def is_of(value: object, library: str, kind: str) -> bool:
    """As `isinstance`, but a library that nobody has imported stays that way."""
    return isinstance(value, getattr(sys.modules.get(library), kind, ()))


def is_one(value: object) -> bool:
    """Whether `value` is one bytes-like object rather than an iterable of them."""
    if isinstance(value, str):
        raise TypeError("a bytes-like object is required, not 'str'; use .encode()")
    try:
        # A NumPy array of rows, strings or objects has a buffer too, but counts as many values.
        view = memoryview(cast(Buffer, value))
    except (TypeError, ValueError):
        return False
    return view.ndim <= 1 and view.format[-1] in "Bbc"


def one_or_many(value: Buffer | Iterable[Buffer]) -> Iterable[Buffer]:
    """A bytes-like object as a list of one, and any other iterable as it is.

    Making a list of an iterable would go wrong for a generator that refills one buffer.
    """
    if value is None:
        raise TypeError("a bytes-like object or a list of them is required, not 'NoneType'")
    return [cast(Buffer, value)] if is_one(value) else cast(Iterable[Buffer], value)


def releases_buffers(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Keep the traceback of an interrupted call from holding on to its arguments.

    A view that it held would make the caller's `with mmap(...)` end in `BufferError`.
    """

    @functools.wraps(function)
    def wrapper(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        try:
            return function(*arguments, **keywords)
        except (KeyboardInterrupt, SystemExit) as interruption:
            del arguments, keywords
            # Few programs get here, so the others are spared this import.
            import traceback

            traceback.clear_frames(interruption.__traceback__)
            raise

    return wrapper


def within(name: str, value: int, least: int, most: int) -> int:
    """`value`, which must be an integer in that range."""
    if not least <= (number := operator.index(value)) <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {number}")
    return number


def thread_count(threads: int | None) -> int | None:
    """A checked number of threads. `None` stands for one on each core."""
    return None if threads is None else within("threads", threads, 1, 2**16)
