"""Expressions for Polars. They work in eager, lazy and streaming queries, a batch at a time.

Polars chooses the threads. The arguments, results and errors are those of the functions with the
same names in `abreast`, but an error about a column's type comes only when the query runs.
"""

from collections.abc import Callable, Iterable, KeysView
from collections.abc import Set as AbstractSet
from functools import partial
from typing import Any
from uuid import UUID

import polars as pl

from abreast import _columns, _rows
from abreast._arguments import NO_KEY, Buffer, secret

__all__ = ["hash_column", "hash_rows", "uuid5_column"]

_FILLER = "abreast.filler"


def hash_column(
    algorithm: str,
    expr: pl.Expr | str,
    *,
    key: Buffer = NO_KEY,
    prefix: Buffer = b"",
    hex: bool = False,
) -> pl.Expr:
    """Hash each value of an expression, or of the column with that name."""
    options = _options(key, prefix, hex)
    return _mapped(expr, partial(_columns.hash_column, algorithm, **options), pl.Series([""]))


def uuid5_column(namespace: UUID | str, expr: pl.Expr | str) -> pl.Expr:
    """Make a version 5 UUID, as text, of each value of an expression or of a named column."""
    return _mapped(expr, partial(_columns.uuid5_column, namespace), pl.Series([""]))


def hash_rows(
    algorithm: str,
    columns: Iterable[pl.Expr | str] | pl.Expr | str,
    *,
    separator: str | None = None,
    null: str | None = None,
    key: Buffer = NO_KEY,
    prefix: Buffer = b"",
    hex: bool = False,
) -> pl.Expr:
    """Hash each row of `columns`: names, expressions, or a selector such as `pl.all()`.

    The result is named `digest`. The order of the columns counts, but not their names.
    """
    parts = [columns] if isinstance(columns, pl.Expr | str) else _ordered(columns)
    if not parts:
        raise ValueError("at least one column is required")
    # Each part gets a struct of its own, since the fields of one struct cannot share a name. A struct
    # needs a field even if its selector finds no column, so each starts with one that does not count.
    filler = pl.lit(False).alias(_FILLER)
    row = pl.struct(pl.struct(filler, part).alias(str(number)) for number, part in enumerate(parts))
    options = _options(key, prefix, hex)
    hash_fields = partial(_hash_fields, algorithm, separator=separator, null=null, **options)
    return _mapped(row, hash_fields, pl.Series([{"0": {_FILLER: False, "a": ""}}])).alias("digest")


def _ordered(columns: Iterable[Any]) -> list[Any]:
    # The keys of a dictionary are a `Set` too, but they keep their order.
    if isinstance(columns, AbstractSet) and not isinstance(columns, KeysView):
        raise TypeError(
            "a set's order changes from run to run, and the keys would too; use sorted()"
        )
    parts = list(columns)
    for part in parts:
        if not isinstance(part, pl.Expr | str):
            raise TypeError(
                f"each column must be a name or an expression, not {type(part).__name__}; unpack a"
                " list with *, and a set with *sorted()"
            )
    return parts


def _hash_fields(algorithm: str, structs: pl.Series, **options: Any) -> Any:
    columns: dict[str, pl.Series] = {}
    for part in structs.struct.unnest():
        for column in part.struct.unnest().get_columns()[1:]:
            name = column.name
            while name in columns:
                name += "'"
            columns[name] = column
    return _rows.hash_rows(algorithm, pl.DataFrame(columns), **options)


def _options(key: Buffer, prefix: Buffer, hex: bool) -> dict[str, Any]:
    """Buffers are copied, since they could change before the query runs."""
    if isinstance(prefix, str):
        raise TypeError("prefix must be bytes-like, not 'str'; use .encode()")
    return {"key": secret(key) or NO_KEY, "prefix": memoryview(prefix).tobytes(), "hex": hex}


def _mapped(
    expr: pl.Expr | str, function: Callable[[pl.Series], Any], sample: pl.Series
) -> pl.Expr:
    """A trial on `sample` gives the result's type, and raises for a bad argument at once."""
    if not isinstance(expr, pl.Expr | str):
        raise TypeError(
            f"an expression or a column's name is required, not {type(expr).__name__}; for a Series,"
            " use the function of this name in abreast"
        )
    source = pl.col(expr) if isinstance(expr, str) else expr
    return source.map_batches(function, function(sample).dtype, is_elementwise=True)
