"""Columns of Arrow, Polars, pandas and NumPy. None of them is imported before the caller has."""

import sys
from collections.abc import Iterable
from itertools import compress
from math import isnan
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, overload

from abreast import _native
from abreast._arguments import NO_KEY, Buffer, is_of, releases_buffers, secret, thread_count
from abreast._arrow import checked, checked_codes, from_pandas, from_polars, printable
from abreast._objects import as_text, no_one_form

if TYPE_CHECKING:
    from uuid import UUID

_Column = TypeVar("_Column")

# NumPy converts this many rows at a time, since it does not answer Ctrl-C during a conversion.
_ROWS_AT_ONCE = 1 << 16


class _NumPyArray(Protocol):
    @property
    def __array_interface__(self) -> Any: ...


# The result's element type is not the column's.
@overload
def hash_column(
    algorithm: str,
    column: _NumPyArray,
    *,
    key: Buffer = NO_KEY,
    prefix: Buffer = b"",
    hex: bool = False,
    threads: int | None = 1,
) -> Any: ...
@overload
def hash_column(
    algorithm: str,
    column: _Column,
    *,
    key: Buffer = NO_KEY,
    prefix: Buffer = b"",
    hex: bool = False,
    threads: int | None = 1,
) -> _Column: ...
@releases_buffers
def hash_column(
    algorithm: str,
    column: Any,
    *,
    key: Buffer = NO_KEY,
    prefix: Buffer = b"",
    hex: bool = False,
    threads: int | None = 1,
) -> Any:
    """Hash each row of a column, and return a column of the same kind.

    `column` is a pyarrow array or chunked array, a Polars or pandas Series, or a NumPy array. Bytes
    are hashed as they are. Text, integers, booleans, dates, timestamps, decimals and UUIDs are hashed
    as their text in a joined row of `hash_rows`, so results equal SQL's. Nulls stay null. `prefix` is
    hashed before each value. With `key`, which must not be empty or `None`, the results are HMACs.
    With `hex`, they are text rather than bytes.
    Up to `threads` threads work, or with `None` one on each core.

    NumPy's bytes would lose a digest's trailing zeros, so binary digests come as rows of `uint8`.
    Arrays that can hold nulls give arrays of objects.

    Raises `TypeError` for any other type of column or of value, and `ValueError` for a column whose
    offsets, views, dictionary keys or run ends are damaged.
    """
    return _run(Job(algorithm, key, prefix, "hex" if hex else "binary", threads), column)


@releases_buffers
def uuid5_column(namespace: "UUID | str", column: Any, *, threads: int | None = 1) -> Any:
    """Return `str(uuid.uuid5(namespace, value))` for each row of a column.

    Columns, nulls, errors and `threads` are as in `hash_column` with `hex=True`.
    """
    return _run(Job("sha1", NO_KEY, namespace_bytes(namespace), "uuid", threads), column)


def namespace_bytes(namespace: "UUID | str") -> bytes:
    from uuid import UUID

    if isinstance(namespace, UUID):
        return namespace.bytes
    rule = "the namespace must be a UUID or its text, such as uuid.NAMESPACE_URL"
    if not isinstance(namespace, str):
        raise TypeError(rule)
    try:
        return UUID(namespace).bytes
    except ValueError:
        raise ValueError(f"{rule}, not {namespace!r}") from None


class Job:
    """What is computed of each row, and in what form: `binary`, `hex` or `uuid`."""

    def __init__(
        self, algorithm: str, key: Buffer, prefix: Buffer, form: str, threads: int | None
    ) -> None:
        self.native = _native.ColumnJob(algorithm, secret(key), prefix, form, thread_count(threads))
        self.is_text = form != "binary"

    def many(self, values: Iterable[object]) -> list[Any]:
        return self.native.hash_many(map(as_text, values))

    def objects(self, values: Iterable[object], nulls: Iterable[bool]) -> Any:
        import numpy as np

        present = ~np.fromiter(nulls, bool)
        results = np.full(len(present), None)
        results[present] = np.array(self.many(compress(values, present)), object)
        return results


def _run(job: Job, column: Any) -> Any:
    for library, kind, convert in _KINDS:
        if is_of(column, library, kind):
            return convert(job, column)
    if is_of(column, "polars", "Expr"):
        raise TypeError("for a Polars expression, use the function of this name in abreast.polars")
    raise TypeError(
        f"{type(column).__module__}.{type(column).__name__} is no pyarrow array, Polars or pandas"
        " Series or NumPy array; pick one column of a table, use map_partitions on Dask's, or use"
        " hash_many for a list"
    )


def _chunked_array(job: Job, column: Any, name: object = "column") -> Any:
    import pyarrow as pa

    table = pa.table({printable(name): checked(column, name)})
    return pa.table(_native.hash_arrow(job.native, table, False)).column(0)


def _array(job: Job, column: Any) -> Any:
    results = _chunked_array(job, column)
    return results.chunk(0) if results.num_chunks == 1 else results.combine_chunks()


def _polars(job: Job, column: Any) -> Any:
    import polars as pl

    frame = from_polars(column).to_frame(printable(column.name))
    return pl.DataFrame(_native.hash_arrow(job.native, frame, True)).to_series().rename(column.name)


def for_pandas(results: Any) -> Any:
    """pandas cannot read a Parquet file back if it has a column of type `fixed_size_binary`."""
    import pandas as pd
    import pyarrow as pa

    is_binary = pa.types.is_fixed_size_binary(results.type)
    return pd.arrays.ArrowExtensionArray(results.cast(pa.large_binary()) if is_binary else results)


def _pandas(job: Job, column: Any) -> Any:
    import pandas as pd

    is_arrow = isinstance(column.array, pd.arrays.ArrowExtensionArray)
    dtype: Any = "string" if job.is_text and column.dtype != object else object
    if is_arrow or (column.dtype.kind in "iubM" and "pyarrow" in sys.modules):
        results = _chunked_array(job, from_pandas(column, column.name), column.name)
        if is_arrow:
            results = for_pandas(results)
            dtype = results.dtype
        elif not job.is_text:
            results = results.to_numpy(zero_copy_only=False)
    else:
        results = _pandas_objects(job, column)
    if job.is_text and isinstance(column.dtype, pd.StringDtype):
        dtype = column.dtype
    return pd.Series(results, index=column.index, name=column.name, dtype=dtype, copy=False)


def _pandas_objects(job: Job, column: Any) -> Any:
    import pandas as pd

    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    dtype = column.dtype.categories.dtype if is_categorical else column.dtype
    if dtype.kind not in "OSUiubM":
        raise no_one_form(f"column {column.name!r} is {dtype}", dtype.kind == "f")
    # By way of the categories, since integers with nulls would otherwise turn into floats.
    values = column.cat.categories.astype(object) if is_categorical else column.astype(object)
    results = job.objects(values, values.isna())
    if is_categorical:
        results = pd.api.extensions.take(results, checked_codes(column), allow_fill=True)
        results[column.isna().to_numpy()] = None
    return results


def _numpy(job: Job, column: Any) -> Any:
    import numpy as np

    kind, is_masked = column.dtype.kind, isinstance(column, np.ma.MaskedArray)
    is_rows = column.ndim == 2 and column.dtype == np.uint8 and not is_masked
    if column.ndim != 1 and not is_rows:
        raise TypeError("an array needs one dimension, or two and the type uint8; see .view()")
    if kind == "b" or column.dtype in ("M8[D]", "M8[s]", "M8[ms]", "M8[us]"):
        column, kind = column.astype(object), "O"
    if kind == "M":
        raise TypeError(
            f"the array is {column.dtype}; pass it as pyarrow.array() or pandas.Series()"
        )
    if kind not in "OSTUiu":
        raise no_one_form(f"the array is {column.dtype}", kind == "f")
    if kind == "O" or is_masked or hasattr(column.dtype, "na_object"):
        values, own = column.tolist(), getattr(column.dtype, "na_object", None)
        marks = {id(None), id(own), id(getattr(sys.modules.get("pandas"), "NA", None))}
        nulls = (id(v) in marks or (isinstance(v, float) and isnan(v)) for v in values)
        return job.objects(values, nulls)
    width = job.native.width
    results = np.empty((len(column), width), "u4" if job.is_text else "u1")
    for first in range(0, len(column), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        results[rows] = _numpy_rows(job, column[rows]).reshape(-1, width)
    return results.reshape(-1).view(f"U{width}") if job.is_text else results


def _numpy_rows(job: Job, column: Any) -> Any:
    """The results for an array without nulls, back to back as `uint8`."""
    import numpy as np

    if column.dtype.kind in "TU":
        rows = job.many(column.tolist())
        return np.frombuffer("".join(rows).encode() if job.is_text else b"".join(rows), np.uint8)
    is_text = column.ndim == 1
    if is_text and column.dtype.kind != "S":
        column = column.astype("S21")
    data = np.ascontiguousarray(column).view(np.uint8) if column.nbytes else b""
    return np.frombuffer(_native.hash_fixed(job.native, data, len(column), is_text), np.uint8)


_KINDS = [
    ("pyarrow", "ChunkedArray", _chunked_array),
    ("pyarrow", "Array", _array),
    ("polars", "Series", _polars),
    ("pandas", "Series", _pandas),
    ("numpy", "ndarray", _numpy),
]
