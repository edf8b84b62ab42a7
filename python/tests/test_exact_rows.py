"""Exact row keys, against a plain implementation of docs/row-keys.md."""

import datetime
import hashlib
import math
import random
import struct
import uuid
from decimal import Decimal
from fractions import Fraction

import pytest

import abreast

np, pd, pl, pa = map(pytest.importorskip, ["numpy", "pandas", "polars", "pyarrow"])

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def int_(n):
    count = 0
    while n and not -(256**count) <= 2 * n < 256**count or (n and not count):
        count += 1
    return bytes([count]) + n.to_bytes(count, "little", signed=True)


def text(value):
    return b"s" + int_(len(value.encode())) + value.encode()


def cell(scalar):
    kind, types = scalar.type, pa.types
    if not scalar.is_valid:
        return b"0"
    if kind == pa.bool8() or types.is_boolean(kind):
        return b"t" if scalar.as_py() else b"f"
    if isinstance(kind, pa.DictionaryType | pa.RunEndEncodedType | pa.UnionType | pa.UuidType):
        return cell(scalar.value)
    if types.is_map(kind):
        pairs = (text("key") + cell(it[0]) + text("value") + cell(it[1]) for it in scalar.values)
        return b"l" + int_(len(scalar)) + b"".join(b"m" + int_(2) + pair for pair in pairs)
    if types.is_struct(kind):
        names = sorted(scalar.keys(), key=str.encode)
        return b"m" + int_(len(names)) + b"".join(text(it) + cell(scalar[it]) for it in names)
    if types.is_nested(kind):
        return b"l" + int_(len(scalar)) + b"".join(map(cell, scalar.values))
    if types.is_date(kind):
        return b"d" + int_(scalar.value // (86_400_000 if types.is_date64(kind) else 1))
    if types.is_interval(kind):
        return b"i" + b"".join(map(int_, scalar.as_py()))
    if types.is_temporal(kind):
        tag = b"c" if types.is_time(kind) else b"e" if types.is_duration(kind) else None
        return (tag or (b"z" if kind.tz else b"p")) + int_(scalar.value * NANOSECONDS[kind.unit])
    value = scalar.as_py()
    if types.is_floating(kind):
        nan = (0x7FF8 << 48).to_bytes(8, "little")
        return b"r" + (nan if math.isnan(value) else struct.pack("<d", value or 0.0))
    if isinstance(value, str | bytes):
        return text(value) if isinstance(value, str) else b"b" + int_(len(value)) + value
    scale = next(s for s in range(200) if (Fraction(value) * 10**s).denominator == 1)
    return b"n" + int_(int(Fraction(value) * 10**scale)) + int_(scale)


def by_the_page(table):
    rows = zip(*table.columns, strict=True)
    return [hashlib.sha256(b"".join(map(cell, row))).digest() for row in rows]


def ours(table, **options):
    return pa.chunked_array(pa.array(abreast.hash_rows("sha256", table, **options))).to_pylist()


def number(rng, bits, is_signed=True):
    value = rng.choice([rng.getrandbits(bits - is_signed), 2 ** (bits - is_signed) - 1])
    value >>= rng.choice([0, rng.randrange(bits)])
    return ~value if is_signed and rng.random() < 0.5 else value


def decimal(rng, kind):
    units = number(rng, int(kind.precision * 3.3))
    return Decimal(
        f"{int(Fraction(units, 1000)) * 1000 if rng.random() < 0.5 else units}e{-kind.scale}"
    )


FLOATS = [0.0, -0.0, 1.5, -2.0, math.nan, -math.nan, math.inf, -math.inf]
WORDS = ["", "é", "a\0", "x" * 13, "y" * 300]
DECIMALS = [pa.decimal32(9, 2), pa.decimal64(18, 18), pa.decimal128(38, 5), pa.decimal256(40, -30)]
LEAVES = {
    pa.null(): lambda rng: None,
    pa.bool_(): lambda rng: rng.random() < 0.5,
    pa.bool8(): lambda rng: rng.randrange(3),
    pa.uuid(): lambda rng: rng.randbytes(16),
    pa.binary(3): lambda rng: rng.randbytes(3),
    pa.date32(): lambda rng: number(rng, 32),
    pa.date64(): lambda rng: number(rng, 32) * 86_400_000,
    pa.month_day_nano_interval(): lambda rng: (number(rng, 32), number(rng, 32), number(rng, 64)),
}
for bits in 8, 16, 32, 64:
    LEAVES[pa.type_for_alias(f"int{bits}")] = lambda rng, bits=bits: number(rng, bits)
    LEAVES[pa.type_for_alias(f"uint{bits}")] = lambda rng, bits=bits: number(rng, bits, False)
for kind in pa.float16(), pa.float32(), pa.float64():
    LEAVES[kind] = lambda rng: rng.choice(FLOATS)
for kind in pa.string(), pa.large_string(), pa.string_view():
    LEAVES[kind] = lambda rng: rng.choice(WORDS)
for kind in pa.binary(), pa.large_binary(), pa.binary_view():
    LEAVES[kind] = lambda rng: rng.choice(WORDS).encode()
for kind in *DECIMALS, pa.decimal256(76, 40):
    LEAVES[kind] = lambda rng, kind=kind: decimal(rng, kind)
for unit in NANOSECONDS:
    for kind in pa.duration(unit), pa.timestamp(unit), pa.timestamp(unit, "Asia/Tokyo"):
        LEAVES[kind] = lambda rng: number(rng, 64)
    LEAVES[(pa.time32 if unit in ("s", "ms") else pa.time64)(unit)] = lambda rng: rng.randrange(
        9999
    )


def column(rng, count, depth):
    """A random column with nulls, which is a slice of a longer one at every depth."""
    skipped = rng.randrange(4)
    return whole_column(rng, skipped + count + rng.randrange(3), depth).slice(skipped, count)


def whole_column(rng, count, depth):
    def inner(count=count):
        return column(rng, count, depth - 1)

    def numbers(most, count=count, kind="int32"):
        return pa.array([rng.randrange(most) for _ in range(count)], kind)

    mask = pa.array([rng.random() < 0.2 for _ in range(count)], pa.bool_())
    offsets = pa.array(sorted(numbers(9, count + 1).to_pylist()), "int32")
    match rng.randrange(12) if depth else None:
        case 0:
            return pa.ListArray.from_arrays(offsets, inner(9), mask=mask)
        case 1:
            return pa.LargeListArray.from_arrays(offsets.cast("int64"), inner(9), mask=mask)
        case 2:
            return pa.ListViewArray.from_arrays(numbers(6), numbers(4), inner(9), mask=mask)
        case 3:
            return pa.FixedSizeListArray.from_arrays(inner(2 * count), 2, mask=mask)
        case 4:
            return pa.StructArray.from_arrays([inner(), inner()], ["é", "b"], mask=mask)
        case 5:
            return pa.MapArray.from_arrays(offsets, numbers(99, 9), inner(9), mask=mask)
        case 6:
            return pa.UnionArray.from_sparse(numbers(2, kind="int8"), [inner(), inner()])
        case 7:
            places = pa.array(range(count), "int32")
            return pa.UnionArray.from_dense(numbers(2, kind="int8"), places, [inner(), inner()])
        case 8 if not pa.types.is_run_end_encoded((values := inner(3)).type):
            return pa.RunEndEncodedArray.from_arrays([1, 3, count + 4], values)[:count]
        case 9 if not isinstance((values := column(rng, 5, 0)).type, pa.BaseExtensionType):
            return pa.DictionaryArray.from_arrays(
                np.asarray(numbers(5)), values, mask=np.asarray(mask)
            )
    kind = rng.choice([*LEAVES])
    return pa.array([None if is_null else LEAVES[kind](rng) for is_null in mask.to_pylist()], kind)


@pytest.mark.parametrize("kind", LEAVES, ids=str)
def test_each_type(kind):
    rng = random.Random(1)
    table = pa.table({"a": pa.array([None, *(LEAVES[kind](rng) for _ in range(300))], kind)})
    assert ours(table) == by_the_page(table)


@pytest.mark.parametrize("seed", range(300))
def test_nested_and_sliced_columns(seed):
    rng = random.Random(seed)
    table = pa.table({"a": column(rng, 12, 3), "b": column(rng, 12, 1)})
    table = pa.concat_tables([table[:5], table[:0], table[5:]])
    assert ours(table) == by_the_page(table), table.schema


def test_literal_keys():
    page = bytes.fromhex("6e022c0100 730102c3a9 30")
    assert ours(pa.table({"a": [300], "b": ["é"], "c": [None]})) == [hashlib.sha256(page).digest()]
    assert abreast.hash_rows("md5", USUAL, hex=True).to_pylist() == [
        "8a27940d4443561500e8b205ef141171",
        "0e7b9f29a828b6f953b482fc299e536b",
        "3f85e1686a38fbf8e5737b83673765d5",
    ]


MOMENT = datetime.datetime(2024, 2, 29, 13, 5, 9, 250_000, datetime.UTC)
USUAL = pa.table(
    {
        "text": pa.array(["é", None, "é"]).dictionary_encode(),
        "bytes": [b"", None, b"\0"],
        "number": [2**62 + 1, None, -128],
        "float": [-0.0, None, math.inf],
        "flag": [True, None, False],
        "day": [MOMENT.date(), None, datetime.date(1, 1, 1)],
        "stamp": pa.array([1, None, 10**18], pa.timestamp("ns")),
        "zoned": pa.array([MOMENT, None, MOMENT], pa.timestamp("ms", "America/New_York")),
        "time": [MOMENT.time(), None, datetime.time()],
        "span": pa.array([-1, None, 10**15], pa.duration("ns")),
        "price": pa.array([Decimal("0.5"), None, Decimal(100)], pa.decimal128(9, 2)),
        "id": pa.array([uuid.UUID(int=7).bytes, None, bytes(16)], pa.uuid()),
        "list": [["a", None], None, []],
        "struct": [{"b": None, "a": [[True]]}, None, {"b": "x", "a": None}],
        "map": pa.array([[("k", "v"), ("a", None)], None, []], pa.map_(pa.string(), pa.string())),
        "nulls": pa.array([[None], None, []], pa.list_(pa.null())),
        "nothing": pa.nulls(3),
    }
)


def test_every_library_gives_the_same_keys():
    expected = by_the_page(USUAL)
    frame = USUAL.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    polars = pl.from_arrow(USUAL)
    for table in [
        USUAL.to_batches()[0],
        polars,
        polars.cast({"number": pl.Int128, "float": pl.Float32, "price": pl.Decimal(30, 9)}),
        USUAL.to_pandas(types_mapper=pd.ArrowDtype),
        frame,
        frame.astype(object),
        frame.astype({"price": "category", "day": "category", "number": "category"}),
    ]:
        assert ours(table) == expected
        assert ours(table[1:], threads=2) == expected[1:]
        assert ours(table[:0]) == []


def test_integers_of_128_bits():
    for value, kind in (-(2**127), pl.Int128), (2**128 - 1, pl.UInt128), (2**99, pl.UInt128):
        wide = pa.table({"a": pa.array([Decimal(value), None], pa.decimal256(50, 3))})
        assert ours(pl.Series([value, None], dtype=kind).to_frame()) == ours(wide)
        assert ours(pd.DataFrame({"a": [value, None]}, dtype=object)) == ours(wide)
    nested = pl.Series([[7]], dtype=pl.List(pl.Int128)).to_frame()
    assert ours(nested) == ours(pa.table({"a": [[7]]}))


def test_different_objects_differ_whatever_lies_beside_them():
    values = [
        None,
        False,
        0,
        0.0,
        "",
        b"",
        [],
        {},
        [None],
        [[]],
        "0",
        {"a": 1},
        {"a": 1, "b": None},
    ]
    values += [2**60, 2**60 + 1, [1, 2], [2, 1], [(1, 2)], [[1, 2]], MOMENT, MOMENT.date()]
    values += [MOMENT.replace(tzinfo=None), np.timedelta64(1, "D"), Decimal("0.1"), 0.1]
    keys = ours(pd.DataFrame({"a": pd.Series(values, dtype=object)}))
    assert len({*keys}) == len(values)
    assert keys == [ours(pd.DataFrame({"a": pd.Series([it], dtype=object)}))[0] for it in values]


def test_limits_and_bad_arguments():
    deep = []
    deep.append(deep)
    for value, words in (deep, "64 levels"), (10**80, "76 digits"), (object(), "str()"):
        with pytest.raises((TypeError, ValueError), match=f"'odd'.*{words}"):
            ours(pd.DataFrame({"odd": pd.Series([value, None], dtype=object)}))
    for half in {"separator": "|"}, {"null": ""}:
        with pytest.raises(TypeError, match="both"):
            ours(USUAL, **half)


@pytest.mark.parametrize("place, value", [(1, -1), (1, 99), (1, 3), (2, 0)])
def test_damaged_lists(place, value):
    lists = pa.array([[1], [2], None, [3, 4]])
    table = pa.table({"a": lists})
    struct.pack_into("i", memoryview(lists.buffers()[1]), 4 * place, value)
    with pytest.raises(ValueError, match="damaged"):
        ours(table)


def test_what_would_share_keys_is_refused():
    periods = pd.DataFrame({"a": pd.period_range("2020", periods=2)})
    for frame in periods, pd.DataFrame({"a": pd.interval_range(0, 2)}):
        with pytest.raises(TypeError, match="astype"):
            ours(frame)
        assert len({*ours(frame.astype("string"))}) == 2
    for make in pa.table, pl.DataFrame:
        with pytest.raises(ValueError, match="NUL"):
            ours(make({"a": [{"a\0b": 1}]}))


def test_a_masked_item_is_a_null():
    masked = pd.Series([np.ma.array([1, 2], mask=[False, True])], dtype=object)
    assert ours(masked.to_frame()) == ours(pa.table({"a": [[1, None]]}))
