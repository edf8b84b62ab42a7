"""The columns of pyarrow, Polars and pandas, in the forms that the native code reads."""

from collections.abc import Callable, Iterable
from datetime import date, datetime
from typing import Any, NamedTuple

from abreast._objects import as_exact, as_text


class Encoded(NamedTuple):
    """A column whose cells are in the exact encoding already."""

    cells: Any


def printable(name: object) -> str:
    """A name with a NUL cannot pass Arrow's C interface. Names serve only in error messages."""
    return repr(str(name))[1:-1]


def checked(column: Any, name: object) -> Any:
    """One of pyarrow's columns. Only pyarrow knows how long its buffers are, and the native code
    checks the rows against them."""
    import pyarrow as pa

    layers = [*_layers(column.type)]
    try:
        column.validate(full=any(map(pa.types.is_run_end_encoded, layers)))
    except (pa.ArrowInvalid, pa.ArrowIndexError) as error:
        raise ValueError(f"the Arrow column {name!r} is damaged: {error}") from None
    _check_names(name, (it.name for kind in layers if pa.types.is_struct(kind) for it in kind))
    # The native code is not told when a dictionary's values have an extension type.
    hiding = (kind for kind in layers if pa.types.is_dictionary(kind))
    if not any(isinstance(kind.value_type, pa.BaseExtensionType) for kind in hiding):
        return column
    if not pa.types.is_dictionary(column.type):
        raise TypeError(f"column {name!r} is {column.type}; make it plain, with to_pylist()")
    chunks = pa.chunked_array(column).chunks
    return pa.chunked_array([chunk.dictionary_decode() for chunk in chunks], column.type.value_type)


def _check_names(column: object, names: Iterable[str]) -> None:
    """Arrow's C interface would cut the name of a struct's field short at a NUL."""
    if any("\0" in name for name in names):
        raise ValueError(f"column {column!r} has a field with a NUL in its name; rename that")


def _layers(kind: Any) -> Iterable[Any]:
    """A type, and all that it is made of."""
    pending = [kind]
    while pending:
        yield (kind := pending.pop())
        kind = getattr(kind, "storage_type", kind)
        pending += [kind.field(number).type for number in range(kind.num_fields)]
        pending += [kind.value_type] if hasattr(kind, "index_type") else []


def from_polars(column: Any, is_exact: bool = False) -> Any:
    """A Polars Series in a type that Arrow has."""
    import polars as pl

    is_wide = str(column.dtype) in ("Int128", "UInt128")
    kind = pl.String if is_wide and not is_exact else _arrow_type(column.dtype, column.name)
    try:
        return column if kind == column.dtype else column.cast(kind)
    except (pl.exceptions.InvalidOperationError, pl.exceptions.ComputeError):
        if is_wide:
            return Encoded(pl.Series([*map(as_exact, column)], dtype=pl.Binary))
        raise ValueError(
            f"column {column.name!r} has an integer of 39 digits in a nested value, where the limit"
            " is 38; cast the integers to pl.String"
        ) from None


def _arrow_type(kind: Any, name: str) -> Any:
    import polars as pl

    if kind == pl.Object:
        raise TypeError(
            f"column {name!r} has objects; cast it to text with .map_elements(str, pl.String)"
        )
    if isinstance(kind, pl.Struct):
        _check_names(name, (field.name for field in kind.fields))
        return pl.Struct({field.name: _arrow_type(field.dtype, name) for field in kind.fields})
    if isinstance(kind, pl.Array):
        return pl.Array(_arrow_type(kind.inner, name), kind.size)
    if isinstance(kind, pl.List):
        return pl.List(_arrow_type(kind.inner, name))
    if type(kind).__name__ == "Map":
        return pl.Map(_arrow_type(kind.key, name), _arrow_type(kind.value, name))
    # Arrow has no such integers, and Polars exports nulls with a buffer that Arrow forbids.
    wide = pl.Decimal(38, 0)
    return {"Int128": wide, "UInt128": wide, "Null": pl.String}.get(str(kind), kind)


def from_pandas(column: Any, name: object, is_exact: bool = False) -> Any:
    """A pandas Series as one of pyarrow's columns."""
    import pandas as pd
    import pyarrow as pa

    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.isna().all():
            return pa.nulls(len(column))
        values = from_pandas(pd.Series(column.cat.categories), name, is_exact)
        codes = pa.array(checked_codes(column), mask=column.isna().to_numpy())
        if isinstance(values, Encoded):
            return Encoded(values.cells.take(codes))
        return values.take(codes)
    try:
        if column.dtype == object:
            return _exact_objects(column) if is_exact else _joined_objects(column)
        return pa.array(column, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
        raise TypeError(
            f"column {name!r} of type {column.dtype} has no form in Arrow ({error}); cast it to text"
            " with str() on each value but nulls"
        ) from None
    except (TypeError, ValueError) as error:
        fault = TypeError if isinstance(error, TypeError) else ValueError
        raise fault(f"column {name!r} has {error}") from None


def checked_codes(column: Any) -> Any:
    if not column.cat.codes.between(-1, len(column.cat.categories) - 1).all():
        raise ValueError(f"column {column.name!r} is damaged: a code is outside its categories")
    return column.cat.codes.to_numpy()


def _exact_objects(column: Any) -> Any:
    import pyarrow as pa

    kinds = {*map(type, column.dropna())}
    if len(kinds) == 1 and kinds <= {str, bytes, bool, float, date}:
        return pa.array(column, from_pandas=True)
    return Encoded(_each(column, as_exact, pa.large_binary()))


def _joined_objects(column: Any) -> Any:
    import pyarrow as pa

    present = column.dropna()
    kinds = {*map(type, present)}
    if all(issubclass(kind, str) for kind in kinds):
        return pa.array(column, pa.large_string(), from_pandas=True)
    if any(issubclass(kind, bytes | bytearray | memoryview) for kind in kinds):
        raise TypeError("bytes, which systems write differently; make them text, as with hex()")
    is_zoned = {value.utcoffset() is not None for value in present if isinstance(value, datetime)}
    if len(is_zoned) > 1:
        raise TypeError("a mix of times with and without a zone; give it one type")
    if len(kinds) > 1 and not all(
        hasattr(kind, "__index__") and kind is not bool for kind in kinds
    ):
        mixed = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise TypeError(f"a mix of {mixed}; give it one type")
    return _each(column, as_text, pa.large_string())


def _each(column: Any, encode: Callable[[Any], object], kind: Any) -> Any:
    import pyarrow as pa

    cells = zip(column, column.isna(), strict=True)
    return pa.array([None if is_null else encode(value) for value, is_null in cells], kind)
