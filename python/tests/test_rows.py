"""Row keys, against the SQL that they are meant to equal."""

import datetime
import hashlib
import hmac
import random
import struct
import uuid
from decimal import Decimal

import pytest

import abreast

duckdb, np = map(pytest.importorskip, ["duckdb", "numpy"])
pd, pl, pa = map(pytest.importorskip, ["pandas", "polars", "pyarrow"])

COUNT = 1500
GLUE = {"separator": "|", "null": "<null>"}


def by_sql(table, separator="|", null="<null>"):
    database = duckdb.connect(config={"threads": 1})
    database.execute("set timezone = 'UTC'")
    database.register("source", table)
    cells = ", ".join(f'coalesce("{name}"::varchar, $2)' for name in table.column_names)
    found = database.execute(f"select md5(concat_ws($1, {cells})) from source", [separator, null])
    return [digest for (digest,) in found.fetchall()]


def ours(table, **options):
    found = abreast.hash_rows("md5", table, hex=True, **GLUE | options)
    return found.to_pylist() if hasattr(found, "to_pylist") else found.to_list()


def numbers(least, most, *edges):
    """Seeded numbers of every length, with round ones, edges and nulls among them."""
    rng, found = random.Random(most), [least, most, least + 1, most - 1, 0, None, *edges]
    while len(found) < COUNT:
        number = rng.randint(least, most) >> rng.randrange(most.bit_length())
        rounded = number - number % 10 ** rng.randrange(10)
        found.append(rng.choice([number, number, max(rounded, least), None]))
    return found


def decimals(kind):
    most = 10**kind.precision - 1
    units = numbers(-most, most, 1, -1, min(most, 2**64 - 1), -min(most, 2**64))
    return pa.array([None if n is None else Decimal(f"{n}e-{kind.scale}") for n in units], kind)


def timestamps(unit, zone):
    most = {"s": 9 * 10**12, "ms": 9 * 10**15, "us": 9 * 10**18, "ns": 9 * 10**18}[unit]
    infinities = [2**63 - 1, 1 - 2**63] if zone is None or unit in ("us", "ns") else []
    return pa.array(numbers(-most, most, 1, -1, *infinities), pa.timestamp(unit, zone))


NUMBERS = numbers(0, 2**128 - 1)
TEXTS = [None if n is None else "é|\0"[: n % 4] + "x" * (n % 70) for n in NUMBERS]
# The days around the year 1, the year 10,000 and 29 February 1900, 2000 and 2100.
DAYS = [day + step for day in (-719162, 2932897, -25508, 11017, 47541) for step in (-2, -1, 0)]
COLUMNS = [
    *(pa.array(TEXTS, kind) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *(pa.array(numbers(-(2 ** (n - 1)), 2 ** (n - 1) - 1), f"int{n}") for n in (8, 16, 32, 64)),
    *(pa.array(numbers(0, 2**n - 1), f"uint{n}") for n in (8, 16, 32, 64)),
    pa.array([None if n is None else n % 3 == 0 for n in NUMBERS]),
    pa.array(numbers(1 - 2**31, 2**31 - 1, *DAYS), pa.date32()),
    pa.array([n and n * 86_400_000 for n in numbers(-(10**8), 10**8)], pa.date64()),
    *(timestamps(unit, zone) for unit in ("s", "ms", "us", "ns") for zone in (None, "Asia/Tokyo")),
    *(decimals(pa.decimal128(*size)) for size in [(38, 0), (38, 10), (38, 38), (2, 2), (3, 2)]),
    decimals(pa.decimal32(9, 4)),
    decimals(pa.decimal64(18, 17)),
    pa.array([None if n is None else n.to_bytes(16) for n in NUMBERS], pa.uuid()),
    pa.array(TEXTS).dictionary_encode(),
    pa.array(numbers(-9, 9), pa.date32()).dictionary_encode(),
    pa.nulls(COUNT),
    pa.RunEndEncodedArray.from_arrays([2, 700, COUNT], [5, None, -6]),
]


@pytest.mark.parametrize("column", COLUMNS, ids=lambda column: str(column.type))
def test_each_type(column):
    table = pa.table({"a": column})
    expected = by_sql(table)
    assert ours(table) == expected
    assert ours(table[3:]) == ours(table.to_batches()[0][3:]) == expected[3:]
    assert ours(table[:0]) == ours(table.to_batches()[0][:0]) == []


def test_what_differs_from_duckdb_and_its_remedy():
    frame = pa.table({"a": pa.array([1001], pa.timestamp("ns", "UTC"))}).to_pandas()
    theirs = by_sql(duckdb.from_df(frame).to_arrow_table())
    assert ours(frame) != theirs == ours(frame["a"].dt.floor("us").to_frame())
    days = pa.table({"a": [datetime.date(2024, 2, 29)]})
    frame = duckdb.from_arrow(days).df()
    assert ours(frame) != by_sql(days) == ours(frame["a"].dt.date.to_frame())


def test_every_day_of_400_years():
    table = pa.table({"a": pa.array(range(-73_100, 73_100), pa.date32())})
    assert ours(table, threads=3) == by_sql(table)


@pytest.mark.parametrize("separator, null", [("|", ""), ("", "é" * 70), ("§" * 40, "^^")])
def test_all_types_in_uneven_chunks(separator, null):
    cut = [pa.chunked_array([c[: 41 * n], c[41 * n :]]) for n, c in enumerate(COLUMNS)]
    names = [f"c{number}" for number in range(len(COLUMNS))]
    expected = by_sql(pa.table(COLUMNS, names), separator, null)
    assert ours(pa.table(cut, names), separator=separator, null=null, threads=2) == expected


def test_values_beyond_sqls_range_have_room():
    least = pa.array([-(2**63)], pa.timestamp("s", "UTC"))
    units = pa.py_buffer((-(2**127)).to_bytes(16, "little", signed=True))
    long = pa.Array.from_buffers(pa.decimal128(38, 37), 1, [None, units])
    text = b"292277022658-01-27 (BC) 08:29:52+00|-17.0141183460469231731687303715884105728"
    assert ours(pa.table([least, long], ["a", "a"])) == [hashlib.md5(text).hexdigest()]


def test_long_rows():
    texts = ["a" * (17 << 20), "", *(f"{number}" * 40_000 for number in range(600))]
    table = pa.table({"a": range(len(texts)), "b": texts})
    assert ours(table) == [
        hashlib.md5(f"{a}|{b}".encode()).hexdigest() for a, b in enumerate(texts)
    ]


MOMENT = datetime.datetime(2024, 2, 29, 13, 5, 9, 250_000, datetime.UTC)
USUAL = pa.table(
    {
        "text": ["é", None, "a text that lies outside its view"],
        "number": [2**62 + 1, None, -1],
        "flag": [True, None, False],
        "day": [MOMENT.date(), None, datetime.date(1, 1, 1)],
        "time": pa.array([1, None, 10**18], pa.timestamp("ns")),
        "zoned": pa.array([MOMENT, None, MOMENT], pa.timestamp("us", "America/New_York")),
        "price": pa.array([Decimal("0.5"), None, Decimal("-0.01")], pa.decimal128(9, 2)),
        "kind": pa.array(["a", None, "a"]).dictionary_encode(),
        "nothing": pa.nulls(3),
    }
)


def test_polars():
    frame, expected = pl.from_arrow(USUAL), by_sql(USUAL)
    assert ours(frame) == expected
    assert ours(pl.concat([frame[1:], frame], rechunk=False)) == expected[1:] + expected
    assert ours(frame.cast({"number": pl.Int128, "kind": pl.Enum(["b", "a"])})) == expected
    assert abreast.hash_rows("md5", frame[:0], **GLUE).dtype == pl.Binary


def test_pandas():
    table = USUAL.append_column("id", pa.array([bytes(range(16)), None, bytes(16)], pa.uuid()))
    expected = by_sql(table)
    assert ours(table.to_pandas(types_mapper=pd.ArrowDtype)) == expected
    frame = table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get).set_axis([7, 7, 5])
    assert isinstance(frame["id"].iloc[0], uuid.UUID)
    assert ours(frame) == ours(frame.astype(object)) == expected
    assert ours(frame.astype("category")) == expected
    assert ours(frame[:0]) == []
    assert [*abreast.hash_rows("md5", frame, **GLUE).index] == [7, 7, 5]


def test_an_objects_text_does_not_depend_on_other_rows():
    frame = pd.DataFrame({0: [Decimal("0.5"), Decimal("0.25")], 1: [1, 2**70]}, dtype=object)
    assert ours(frame)[:1] == ours(frame[:1]) == [hashlib.md5(b"0.5|1").hexdigest()]
    for values in [MOMENT.date(), MOMENT], [MOMENT, MOMENT.replace(tzinfo=None)], [1, "1"]:
        with pytest.raises(TypeError, match="'a' has a mix"):
            ours(pd.DataFrame({"a": values}, dtype=object))


def test_objects_that_are_alike_in_sql():
    columns = {
        "zero": [Decimal("-0.00"), Decimal("1.25")],
        "number": [np.int8(-3), 2**40],
        "text": [np.str_("a"), "b"],
    }
    expected = [hashlib.md5(row).hexdigest() for row in (b"0.00|-3|a", b"1.25|%d|b" % 2**40)]
    assert ours(pd.DataFrame(columns, dtype=object)) == expected
    with pytest.raises(ValueError, match="'a' has an infinite"):
        ours(pd.DataFrame({"a": [Decimal("Infinity")]}))


def test_a_frames_refused_column_is_named():
    objects = [object(), 1j, np.datetime64("2024-02-29"), np.timedelta64(1, "s")]
    for column in [*(pd.Series([one], dtype=object) for one in objects), [1j], [1, None]]:
        with pytest.raises(TypeError, match="odd"):
            ours(pd.DataFrame({"odd": column}))
    with pytest.raises(TypeError, match="dtype_backend"):
        ours(pd.DataFrame({"a": [1, None]}))
    for column in pl.Series([[1]], dtype=pl.List(pl.Int128)), pl.Series([object()]):
        with pytest.raises(TypeError, match="odd"):
            ours(pl.DataFrame({"odd": column}))


def test_a_columns_name_does_not_matter():
    assert ours(pl.DataFrame({"a\0": [1], "a\\x00": [2]})) == [hashlib.md5(b"1|2").hexdigest()]


def test_a_wide_decimal_of_few_digits():
    narrow = decimals(pa.decimal128(38, 9))
    assert ours(pa.table({"a": narrow.cast(pa.decimal256(38, 9))})) == by_sql(
        pa.table({"a": narrow})
    )


def test_key_and_prefix():
    table = pa.table({"a": [1], "b": ["x"]})
    salted = abreast.hash_rows("sha3_256", table, prefix=b"salt", **GLUE)
    assert salted.to_pylist() == [hashlib.sha3_256(b"salt1|x").digest()]
    assert ours(table, key=b"k", prefix=b"salt") == [hmac.digest(b"k", b"salt1|x", "md5").hex()]


@pytest.mark.parametrize(
    "column, words",
    [
        (pa.array([1.0]), "floats"),
        (pa.array([1.0]).dictionary_encode(), "floats"),
        (pa.array([[1]]), "nested"),
        (pa.array([{"a": 1}]), "nested"),
        (pa.array([bytes(16)], pa.binary(16)), "bytes"),
        (pa.array([1], pa.duration("s")), "cast"),
        (pa.array([Decimal(100)], pa.decimal128(5, -2)), "str"),
        (pa.array([Decimal(1)], pa.decimal256(50, 2)), "str"),
        (pa.array([1], pa.bool8()), "bool8"),
        (pa.DictionaryArray.from_arrays([0], pa.array([1], pa.bool8())), "bool8"),
    ],
    ids=lambda value: str(getattr(value, "type", value)),
)
def test_refused_types(column, words):
    for table in pa.table({"a": [1], "odd": column}), pa.table({"odd": column[:0]}):
        with pytest.raises(TypeError, match=f"odd.*{words}"):
            ours(table)


def test_bad_tables():
    for empty in pa.table({}), pl.DataFrame(), pd.DataFrame(index=[1]):
        with pytest.raises(ValueError, match="no columns"):
            ours(empty)
    with pytest.raises(TypeError, match="lazy"):
        ours(pl.LazyFrame({"a": [1]}))


def test_damaged_columns():
    texts = ["the first long value", "the second long value"]
    offsets, views = pa.array(texts), pa.array(texts, pa.string_view())
    keys = pa.DictionaryArray.from_arrays(pa.array([0, 1], pa.int32()), [5, 6])
    for column, place in (offsets, 4), (views, 12), (keys, 4):
        table = pa.table({"a": [1, 2], "b": column})
        struct.pack_into("i", memoryview(column.buffers()[1]), place, 1 << 20)
        with pytest.raises(ValueError, match="damaged"):
            ours(table)
