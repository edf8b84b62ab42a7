"""Python's objects as cells. Arrow would fit all of a column's objects to one type, so that a row's
key would depend on the other rows.
"""

import struct
import sys
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from math import isnan, nan
from numbers import Integral, Real
from typing import Any
from uuid import UUID

from abreast._arguments import Buffer, is_of

_MAX_DEPTH = 64
_MAX_DIGITS = 76
_EPOCH = datetime(1970, 1, 1)
_NUMPY_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9, "m": 60 * 10**9}
_NUMPY_NANOSECONDS |= {"h": 3600 * 10**9, "D": 86_400 * 10**9, "W": 7 * 86_400 * 10**9}


def _is_integer(value: object) -> bool:
    # NumPy counts `timedelta64` among the integers, but gives it no `__index__`.
    return isinstance(value, Integral) and hasattr(value, "__index__")


def as_text(value: Any) -> Buffer:
    """The bytes of a value that is not null, in a column or in a joined row."""
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, bytes | bytearray | memoryview):
        return value
    if isinstance(value, bool) or is_of(value, "numpy", "bool_"):
        return b"true" if value else b"false"
    if _is_integer(value):
        return b"%d" % int(value)
    if isinstance(value, Decimal):
        # The `z` writes -0.00 as 0.00, since no database has a negative decimal zero.
        return f"{_checked(value):zf}".encode()
    if isinstance(value, datetime):
        zone = "" if value.utcoffset() is None else "+00"
        text = (value.astimezone(UTC).replace(tzinfo=None) if zone else value).isoformat(" ")
        return ((text.rstrip("0") if "." in text else text) + zone).encode()
    if isinstance(value, date | UUID):
        return str(value).encode()
    raise no_one_form(f"a value of type {type(value).__name__}", isinstance(value, Real))


def no_one_form(kind: object, may_be_ids: bool) -> TypeError:
    about_ids = (
        ". If it holds IDs, long ones are rounded already: read the file again with the IDs as text,"
        ' or in pandas with dtype_backend="pyarrow" (for JSON also engine="pyarrow")'
    )
    return TypeError(
        f"{kind}, which has no one form as text; cast it to text with str() on each value but"
        f" nulls{about_ids if may_be_ids else ''}"
    )


def _checked(value: Decimal) -> Decimal:
    if not value.is_finite():
        raise ValueError("an infinite Decimal, which SQL's decimals lack")
    if abs(value.adjusted()) > 10_000:
        raise ValueError("a Decimal of over 10,000 digits, which is the limit")
    return value


def _tagged(tag: bytes, *numbers: int) -> bytes:
    for number in numbers:
        count = (max(number, ~number).bit_length() + 8) // 8 if number else 0
        if count > 32:
            raise ValueError(
                f"a number of over 32 bytes, or {_MAX_DIGITS} digits, which is the limit"
            )
        tag += bytes([count]) + number.to_bytes(count, "little", signed=True)
    return tag


def _nanoseconds(span: timedelta) -> int:
    seconds = span.days * 86_400 + span.seconds
    return seconds * 10**9 + span.microseconds * 1000 + getattr(span, "nanoseconds", 0)


def as_exact(value: Any, depth: int = 0) -> bytes:
    """A value in the exact encoding of `docs/row-keys.md`."""
    if isinstance(value, str):
        return _tagged(b"s", len(data := value.encode())) + data
    pandas = sys.modules.get("pandas")
    if value is None or is_of(value, "numpy.ma.core", "MaskedConstant"):
        return b"0"
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return b"0"
    if isinstance(value, bool) or is_of(value, "numpy", "bool_"):
        return b"t" if value else b"f"
    if _is_integer(value):
        return _tagged(b"n", int(value), 0)
    if isinstance(value, bytes | bytearray | memoryview | UUID):
        data = value.bytes if isinstance(value, UUID) else bytes(value)
        return _tagged(b"b", len(data)) + data
    if isinstance(value, float) or (is_of(value, "numpy", "floating") and value.itemsize < 8):
        return b"r" + struct.pack("<d", nan if isnan(value) else float(value) + 0.0)
    if isinstance(value, Decimal):
        (units, denominator), scale = _checked(value).as_integer_ratio(), 0
        while 10**scale % denominator:
            scale += 1
        return _tagged(b"n", units * 10**scale // denominator, scale)
    if isinstance(value, date | time | timedelta):
        return _exact_time(value)
    if is_of(value, "numpy", "datetime64") or is_of(value, "numpy", "timedelta64"):
        return _exact_numpy_time(value)
    if is_of(value, "pyarrow", "MonthDayNano"):
        return _tagged(b"i", *value)
    if depth == _MAX_DEPTH:
        raise TypeError(f"values that are nested over {_MAX_DEPTH} levels deep")
    return _exact_nested(value, depth + 1)


def _exact_time(value: date | time | timedelta) -> bytes:
    if isinstance(value, timedelta):
        return _tagged(b"e", _nanoseconds(value))
    if isinstance(value, time):
        if value.tzinfo is not None:
            raise TypeError("a time of day with a zone, which Arrow lacks; make it text with str()")
        return _tagged(b"c", _nanoseconds(datetime.combine(_EPOCH, value) - _EPOCH))
    if not isinstance(value, datetime):
        return _tagged(b"d", (value - _EPOCH.date()).days)
    offset = value.utcoffset()
    local = _nanoseconds(value.replace(tzinfo=None) - _EPOCH)
    return _tagged(b"p", local) if offset is None else _tagged(b"z", local - _nanoseconds(offset))


def _exact_numpy_time(value: Any) -> bytes:
    import numpy as np

    (unit, step), is_span = np.datetime_data(value.dtype), value.dtype.kind == "m"
    if np.isnat(value):
        return b"0"
    if unit not in _NUMPY_NANOSECONDS:
        raise TypeError(f"a value of type {value.dtype}; give it a unit from days to nanoseconds")
    ticks = int(value.astype("int64")) * step
    if unit == "D" and not is_span:
        return _tagged(b"d", ticks)
    return _tagged(b"e" if is_span else b"p", ticks * _NUMPY_NANOSECONDS[unit])


def _exact_nested(value: Any, depth: int) -> bytes:
    entries: Iterable[Any]
    if isinstance(value, dict):
        if all(isinstance(name, str) for name in value):
            fields = (as_exact(name) + as_exact(value[name], depth) for name in sorted(value))
            return _tagged(b"m", len(value)) + b"".join(fields)
        entries = value.items()
    elif isinstance(value, list | tuple) or is_of(value, "numpy", "ndarray"):
        # pyarrow gives pandas a map as a list of pairs.
        if not (
            isinstance(value, list)
            and value
            and all(type(v) is tuple and len(v) == 2 for v in value)
        ):
            return _tagged(b"l", len(value)) + b"".join(as_exact(item, depth) for item in value)
        entries = value
    elif isinstance(value, set | frozenset):
        raise TypeError("a set, whose order changes from run to run; use sorted()")
    else:
        raise TypeError(f"a value of type {type(value).__name__}; make it text with str()")
    return _exact_nested([{"key": key, "value": item} for key, item in entries], depth)
