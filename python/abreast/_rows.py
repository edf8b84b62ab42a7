"""Tables of Arrow, Polars and pandas, whose rows are hashed."""

from typing import Any, Protocol, TypedDict, TypeVar, Unpack, overload

from abreast import _native
from abreast._arguments import NO_KEY, Buffer, is_of, releases_buffers
from abreast._arrow import Encoded, checked, from_pandas, from_polars, printable
from abreast._columns import Job, for_pandas

_Column_co = TypeVar("_Column_co", covariant=True)
_Glue = tuple[str, str] | None


# The libraries are optional, so each table is known by a method that returns its kind of column.
class _PolarsFrame(Protocol[_Column_co]):
    def to_series(self) -> _Column_co: ...


class _ArrowTable(Protocol[_Column_co]):
    def column(self, index: int, /) -> _Column_co: ...


class _PandasFrame(Protocol[_Column_co]):
    def pop(self, name: str, /) -> _Column_co: ...


class _Options(TypedDict, total=False):
    separator: str
    null: str
    key: Buffer
    prefix: Buffer
    hex: bool
    threads: int | None


@overload
def hash_rows(
    algorithm: str, table: _PandasFrame[_Column_co], **options: Unpack[_Options]
) -> _Column_co: ...
@overload
def hash_rows(
    algorithm: str, table: _PolarsFrame[_Column_co], **options: Unpack[_Options]
) -> _Column_co: ...
@overload
def hash_rows(
    algorithm: str, table: _ArrowTable[_Column_co], **options: Unpack[_Options]
) -> _Column_co: ...
@releases_buffers
def hash_rows(
    algorithm: str,
    table: Any,
    *,
    separator: str | None = None,
    null: str | None = None,
    key: Buffer = NO_KEY,
    prefix: Buffer = b"",
    hex: bool = False,
    threads: int | None = 1,
) -> Any:
    """Hash each row of a table, and return a column of the same library.

    `table` is a pyarrow table or record batch, or a Polars or pandas frame. By default a row is hashed
    in an exact encoding, which covers every type: different rows never give the same bytes, and equal
    ones do, whichever library and type holds them. The order of the columns counts, but not their names.

    With `separator` and `null`, a row is its cells as SQL's text, with `separator` between them and
    `null` for a null. Nothing is escaped there, so different rows can share a key. Cells may then be
    text, integers, booleans, dates, timestamps, decimals and UUIDs, and any other type is a `TypeError`.

    The other arguments are as in `hash_column`. A damaged column, or a table without columns, is a
    `ValueError`.
    """
    job = Job(algorithm, key, prefix, "hex" if hex else "binary", threads)
    if (separator is None) != (null is None):
        raise TypeError("joined text needs both separator and null; for exact keys give neither")
    glue = None if separator is None or null is None else (separator, null)
    for library, kind, convert in _KINDS:
        if is_of(table, library, kind):
            if table.shape[1] == 0:
                raise ValueError("the table has no columns")
            return convert(job, table, glue)
    kind = f"{type(table).__module__}.{type(table).__name__}"
    advice = "make it one, as pyarrow.table() does for a DuckDB query or a stream of batches"
    if is_of(table, "polars", "LazyFrame") or is_of(table, "polars", "Expr"):
        advice = "in a lazy query, use abreast.polars.hash_rows"
    if is_of(table, "dask.dataframe", "DataFrame"):
        advice = "call this on each of Dask's partitions, with map_partitions"
    raise TypeError(
        f"{kind} is no pyarrow table or record batch, and no Polars or pandas DataFrame; {advice}"
    )


def _unwrapped(columns: list[Any]) -> tuple[list[Any], list[bool]]:
    """The columns, and which of them are encoded already."""
    marks = [isinstance(column, Encoded) for column in columns]
    return [column.cells if isinstance(column, Encoded) else column for column in columns], marks


def _arrow(job: Job, columns: list[Any], names: list[Any], glue: _Glue) -> Any:
    import pyarrow as pa

    columns, marks = _unwrapped(columns)
    table = pa.table([*map(checked, columns, names)], [*map(printable, names)])
    return pa.table(_native.hash_rows(job.native, table, marks, glue, False)).column(0)


def _table(job: Job, table: Any, glue: _Glue) -> Any:
    return _arrow(job, table.columns, table.column_names, glue)


def _batch(job: Job, batch: Any, glue: _Glue) -> Any:
    return _table(job, batch, glue).combine_chunks()


def _polars(job: Job, frame: Any, glue: _Glue) -> Any:
    import polars as pl

    columns, marks = _unwrapped([from_polars(column, not glue) for column in frame.get_columns()])
    plain = pl.DataFrame(dict(zip(map(printable, frame.columns), columns, strict=True)))
    return pl.DataFrame(_native.hash_rows(job.native, plain, marks, glue, True)).to_series()


def _pandas(job: Job, frame: Any, glue: _Glue) -> Any:
    import pandas as pd

    columns = [from_pandas(column, name, not glue) for name, column in frame.items()]
    results = _arrow(job, columns, [*frame.columns], glue)
    return pd.Series(for_pandas(results), index=frame.index, name="digest")


_KINDS = [
    ("pyarrow", "Table", _table),
    ("pyarrow", "RecordBatch", _batch),
    ("polars", "DataFrame", _polars),
    ("pandas", "DataFrame", _pandas),
]
