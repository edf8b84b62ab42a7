import datetime
import hashlib
import hmac
import uuid
from decimal import Decimal

import pytest

import abreast

np, pd, pl, pa = map(pytest.importorskip, ["numpy", "pandas", "polars", "pyarrow"])

TEXTS = ["", "é", None, "long enough to lie outside a view" * 3, "nul\0", "é"] * 900
BYTES = [None if text is None else text.encode() for text in TEXTS]
NUMBERS = [0, -128, None, 127] * 5


def expected(values, hex=False, key=None, prefix=b"", threads=1):
    def digest(value):
        message = prefix + (value if isinstance(value, bytes) else str(value).encode())
        raw = (
            hashlib.sha256(message).digest() if key is None else hmac.digest(key, message, "sha256")
        )
        return raw.hex() if hex else raw

    return [None if value is None else digest(value) for value in values]


@pytest.fixture(
    params=[
        {},
        {"hex": True, "prefix": b"salt"},
        {"key": b"secret", "prefix": b"p" * 70},
        {"key": b"\0", "hex": True, "threads": None},
    ],
    ids=str,
)
def options(request):
    return request.param


ARROW = [
    *(pa.array(TEXTS, kind) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *(pa.array(BYTES, kind) for kind in (pa.binary(), pa.large_binary(), pa.binary_view())),
    *(pa.array(NUMBERS, kind) for kind in (pa.int8(), pa.int64())),
    pa.array([2**64 - 1, 0, 1, 2], pa.uint64()),
    pa.array([-(2**63), 0, 1, 2]),
    pa.array([b"ab", None, b"c\0", b"de"], pa.binary(2)),
    pa.array(TEXTS).dictionary_encode(),
    pa.array(TEXTS).dictionary_encode(null_encoding="encode"),
    pa.array(NUMBERS).dictionary_encode(),
    pa.nulls(5),
    pa.RunEndEncodedArray.from_arrays([2, 5, 6], ["a", None, "b"]),
    pa.RunEndEncodedArray.from_arrays([2, 4, 9], pa.array(["a", "b", None], pa.string_view())),
    pa.RunEndEncodedArray.from_arrays([1, 7], pa.array([5, 6]).dictionary_encode()),
    pa.array([b"", None, b"", b""], pa.binary(0)),
]


@pytest.mark.parametrize("column", ARROW, ids=lambda column: str(column.type))
def test_arrow(column, options):
    for part in (
        column,
        column[3:],
        column[:0],
        pa.chunked_array([column[1:], column[:0], column]),
    ):
        results = abreast.hash_column("sha256", part, **options)
        assert isinstance(results, pa.ChunkedArray) == isinstance(part, pa.ChunkedArray)
        results.validate(full=True)
        assert results.to_pylist() == expected(part.to_pylist(), **options)


@pytest.mark.parametrize(
    "values, dtype",
    [(TEXTS, pl.String), (BYTES, pl.Binary), (TEXTS, pl.Categorical), ([None] * 3, pl.Null)]
    + [(NUMBERS, dtype) for dtype in (pl.Int16, pl.Int128)],
)
def test_polars(values, dtype, options):
    column = pl.Series("id", values, dtype)
    for part in (column, column[2:], column[:0], pl.concat([column, column], rechunk=False)):
        results = abreast.hash_column("sha256", part, **options)
        assert (results.name, results.dtype) == ("id", pl.String if "hex" in options else pl.Binary)
        assert results.to_list() == expected(part.to_list(), **options)


@pytest.mark.parametrize(
    "values, dtype",
    [(TEXTS, dtype) for dtype in (None, object, "string[python]", "string[pyarrow]")]
    + [(NUMBERS, dtype) for dtype in (object, "Int64", "int8[pyarrow]", "category")]
    + [(BYTES, object), ([2**62 + 1, 2], "int64"), (["a", None, "é"], "category"), ([], object)],
)
def test_pandas(values, dtype, options):
    index = [f"row {number % 7}" for number in range(len(values))]
    results = abreast.hash_column("sha256", pd.Series(values, index, dtype, "id"), **options)
    assert (results.name, list(results.index)) == ("id", index)
    assert [None if pd.isna(one) else one for one in results] == expected(values, **options)


@pytest.mark.parametrize(
    "column",
    [
        np.array(["", "é", "a\0b"]),
        np.array(["", "é", "nul\0"], np.dtypes.StringDType()),
        np.array([b"a", b"", b"bcd", b"e"])[::2],
        np.array([-(2**63), 7]),
        np.array([2**64 - 1], ">u8"),
        np.array([], "U1"),
        np.arange(70_000),
        np.arange(24, dtype=np.uint8).reshape(4, 6).T % 3,
        np.zeros((3, 0), np.uint8),
    ],
    ids=repr,
)
def test_numpy(column, options):
    results = abreast.hash_column("sha256", column, **options)
    values = [row.tobytes() for row in column] if column.ndim == 2 else column.tolist()
    found = results.tolist() if "hex" in options else [row.tobytes() for row in results]
    assert found == expected(values, **options)


def test_pandas_hex_is_text():
    assert abreast.hash_column("md5", pd.Series([1]), hex=True).dtype == "string"


@pytest.mark.parametrize("dtype", ["S4", object])
def test_an_array_of_keys_is_a_key_each(dtype):
    keys = [b"key1", b"key2"]
    macs = [hmac.digest(key, b"a", "md5") for key in keys]
    assert abreast.hmac_many("md5", np.array(keys, dtype), [b"a", b"a"]) == macs


def test_numpy_with_nulls(options):
    for column in (
        np.array(["a", None], object),
        np.array(["a", pd.NA], object),
        np.array(["a", np.nan], np.dtypes.StringDType(na_object=np.nan)),
        np.ma.array(["a", "b"], mask=[False, True]),
    ):
        results = abreast.hash_column("sha256", column, **options)
        assert results.tolist() == expected(["a", None], **options)


@pytest.mark.parametrize(
    "column",
    [
        pa.array([1.5]),
        pa.array([1.5]).dictionary_encode(),
        pl.Series([[1]]),
        pl.Series([object()]),
        pd.Series([1.0, None]),
        pd.Series(["a", 1.5]),
        pd.Series(pd.period_range("2020", periods=1)),
        np.array([1.5]),
        np.array([np.timedelta64(1, "ns")], object),
        np.ma.array([1], "m8[ns]"),
        pd.Series([np.timedelta64(1, "ns")], dtype=object),
        pd.Series([np.timedelta64(1, "ns"), "a"], dtype="category"),
        pa.RunEndEncodedArray.from_arrays([1], [1.5]),
    ],
    ids=lambda column: type(column).__module__,
)
def test_other_types_are_refused_with_a_remedy(column):
    with pytest.raises(TypeError, match="cast|make columns"):
        abreast.hash_column("md5", column)


UUIDS = pa.array([uuid.UUID(int=7).bytes], pa.uuid())


@pytest.mark.parametrize(
    "column",
    [
        UUIDS,
        pa.DictionaryArray.from_arrays([0], UUIDS),
        pa.RunEndEncodedArray.from_arrays([1], UUIDS),
        pd.Series(pd.arrays.ArrowExtensionArray(pa.DictionaryArray.from_arrays([0], UUIDS))),
        pd.Series([uuid.UUID(int=7)]),
    ],
    ids=lambda column: type(column).__name__,
)
def test_a_uuid_is_its_text(column):
    found = pa.array(abreast.hash_column("sha256", column))
    assert found.to_pylist() == expected([uuid.UUID(int=7)])


MOMENT = datetime.datetime(2024, 2, 29, 13, 5, 0, 250_000)
ZONE = datetime.timezone(datetime.timedelta(hours=1))


@pytest.mark.parametrize(
    "value, text",
    [
        (True, "true"),
        (datetime.date(33, 2, 1), "0033-02-01"),
        (MOMENT, "2024-02-29 13:05:00.25"),
        (MOMENT.replace(microsecond=0, tzinfo=ZONE), "2024-02-29 12:05:00+00"),
        (Decimal("-1.50"), "-1.50"),
    ],
)
def test_values_are_their_text_in_a_joined_row(value, text):
    values = [value, None]
    for kind in pa.array, pl.Series, pd.Series, lambda it: pd.Series(it, dtype=object), np.array:
        assert pa.array(abreast.hash_column("sha256", kind(values))).to_pylist() == expected(
            [text, None]
        )


@pytest.mark.parametrize("key", [None, b"", bytearray(), "text"])
def test_a_missing_secret_is_an_error(key):
    from abreast import polars as expressions

    for function, data in [
        (abreast.hash_column, pl.Series(["a"])),
        (abreast.hash_rows, pl.DataFrame({"a": []})),
        (expressions.hash_column, "a"),
        (expressions.hash_rows, "a"),
    ]:
        with pytest.raises((TypeError, ValueError), match="key"):
            function("sha256", data, key=key)


def test_the_changelogs_stand_in_for_an_empty_key():
    found = abreast.hash_column("sha256", pa.array(["a"]), key=b"\0")
    assert found.to_pylist() == expected(["a"], key=b"")


def test_pandas_and_dask_can_use_binary_digests(tmp_path):
    frame = pd.DataFrame({"a": pd.Series(["x", "y"], dtype="string[pyarrow]")})
    frame = frame.assign(
        b=abreast.hash_column("md5", frame["a"]), c=abreast.hash_rows("md5", frame)
    )
    frame.to_parquet(tmp_path / "saved")
    assert pd.read_parquet(tmp_path / "saved").to_dict() == frame.to_dict()
    parts = pytest.importorskip("dask.dataframe").from_pandas(frame, npartitions=2)
    for column in "bc":
        assert len(parts.merge(parts, on=column).compute(scheduler="synchronous")) == 2


def test_the_remedy_for_float_ids_keeps_them_apart(tmp_path):
    ids = [2**60, 2**60 + 1, None]
    (tmp_path / "ids.csv").write_text("id,n\n" + "".join(f"{id or ''},1\n" for id in ids))
    with pytest.raises(TypeError, match='dtype_backend="pyarrow"'):
        abreast.hash_column("sha256", pd.read_csv(tmp_path / "ids.csv")["id"])
    again = pd.read_csv(tmp_path / "ids.csv", dtype_backend="pyarrow")["id"]
    assert pa.array(abreast.hash_column("sha256", again)).to_pylist() == expected(ids)
    (tmp_path / "ids").write_text("".join(f'{{"id": {id or "null"}}}\n' for id in ids))
    again = pd.read_json(tmp_path / "ids", lines=True, dtype_backend="pyarrow", engine="pyarrow")
    assert pa.array(abreast.hash_column("sha256", again["id"])).to_pylist() == expected(ids)


def test_numpy_dates_and_booleans():
    for column, text in (
        (np.array(["2024-02-29"], "M8[D]"), "2024-02-29"),
        (np.ones(1, bool), "true"),
    ):
        assert abreast.hash_column("sha256", column).tolist() == expected([text])


@pytest.mark.parametrize("column", [["a"], pa.table({"a": ["a"]}), np.zeros((2, 2), np.int32)])
def test_what_is_no_column_is_refused(column):
    with pytest.raises(TypeError):
        abreast.hash_column("md5", column)


def test_threads_share_a_long_column():
    texts = [None if number % 11 == 0 else str(number) for number in range(150_000)]
    chunked = pa.chunked_array([texts[:70_001], [], texts[70_001:]], pa.string())
    for hex in False, True:
        digests = expected(texts, hex)
        assert abreast.hash_column("sha256", chunked, hex=hex, threads=3).to_pylist() == digests
        found = abreast.hash_column("sha256", pl.Series(texts), hex=hex, threads=None)
        assert found.to_list() == digests
        found.to_arrow(compat_level=pl.CompatLevel.newest()).validate(full=True)
    with pytest.raises(ValueError, match="threads"):
        abreast.hash_column("sha256", chunked, threads=0)


def test_shake_has_its_usual_length():
    digest = hashlib.shake_256(b"7").hexdigest(64)
    assert abreast.hash_column("shake256", np.array([7]), hex=True).tolist() == [digest]


@pytest.mark.parametrize("namespace", [uuid.NAMESPACE_URL, str(uuid.NAMESPACE_DNS).upper()])
def test_uuid5(namespace):
    texts = [*TEXTS[:6], *map(str, range(5000))]
    ids = [None if t is None else str(uuid.uuid5(uuid.UUID(str(namespace)), t)) for t in texts]
    assert abreast.uuid5_column(namespace, pa.array(texts)).to_pylist() == ids
    assert abreast.uuid5_column(namespace, pl.Series(texts), threads=2).to_list() == ids
    assert abreast.uuid5_column(namespace, pd.Series(texts, dtype=object)).tolist() == ids
    for column in np.arange(5000), np.array(texts[6:]):
        assert abreast.uuid5_column(namespace, column).tolist() == ids[6:]
    for error, wrong in (ValueError, "url"), (TypeError, None):
        with pytest.raises(error, match="UUID"):
            abreast.uuid5_column(wrong, pa.array(texts))
