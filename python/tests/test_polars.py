import hashlib
import hmac
import uuid

import pytest

pl = pytest.importorskip("polars")

import abreast
from abreast import polars as expressions

GLUE = {"separator": "-", "null": "?"}
COUNT = 30_000
NAMES = [None if number % 7 == 0 else f"name {number}" for number in range(COUNT)]


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_queries(engine, tmp_path):
    frame = pl.DataFrame({"number": range(COUNT), "name": NAMES})
    frame.write_parquet(tmp_path / "in", row_group_size=4000)
    key = bytearray(b"key")
    query = pl.scan_parquet(tmp_path / "in").select(
        expressions.hash_rows("md5", pl.all(), hex=True, **GLUE),
        expressions.hash_column("sha256", "name", key=key, prefix=b"salt"),
        id=expressions.uuid5_column(uuid.NAMESPACE_URL, pl.col("number") + 1),
        fixed=expressions.hash_rows("md5", [pl.lit("x"), "number"], **GLUE),
    )
    key[:] = b"changed before the query runs"
    schema = {"digest": pl.String, "name": pl.Binary, "id": pl.String, "fixed": pl.Binary}
    assert query.collect_schema() == schema
    query.sink_parquet(tmp_path / "out", engine=engine)
    assert pl.read_parquet(tmp_path / "out").rows() == [
        (
            hashlib.md5(f"{number}-{name or '?'}".encode()).hexdigest(),
            name and hmac.digest(b"key", b"salt" + name.encode(), "sha256"),
            str(uuid.uuid5(uuid.NAMESPACE_URL, str(number + 1))),
            hashlib.md5(b"x-%d" % number).digest(),
        )
        for number, name in enumerate(NAMES)
    ]
    assert query.head(0).collect(engine=engine).schema == schema


def test_a_streaming_query_is_hashed_in_batches(tmp_path, monkeypatch):
    pl.DataFrame({"a": range(10**6)}).write_parquet(tmp_path / "in", row_group_size=50_000)
    sizes, original = [], expressions._rows.hash_rows

    def counting(algorithm, frame, **options):
        sizes.append(len(frame))
        return original(algorithm, frame, **options)

    monkeypatch.setattr(expressions._rows, "hash_rows", counting)
    query = pl.scan_parquet(tmp_path / "in").select(expressions.hash_rows("md5", "a", **GLUE))
    query.sink_parquet(tmp_path / "out")
    assert sum(sizes) >= 10**6 and max(sizes) <= 200_000


def test_bad_arguments_fail_before_the_query_runs():
    with pytest.raises(ValueError, match="md6"):
        expressions.hash_column("md6", "a")
    with pytest.raises(ValueError, match="column"):
        expressions.hash_rows("md5", [], **GLUE)
    with pytest.raises(TypeError):
        expressions.hash_column("md5", "a", key=16)
    with pytest.raises(TypeError, match="Series"):
        expressions.hash_column("md5", pl.Series(["a"]))
    with pytest.raises(TypeError, match="abreast.polars"):
        abreast.hash_column("md5", pl.col("a"))
    with pytest.raises(ValueError, match="NAMESPACE_URL, not 'url'"):
        expressions.uuid5_column("url", "a")
    with pytest.raises(TypeError, match="floats"):
        pl.DataFrame({"a": [0.5]}).select(expressions.hash_rows("md5", "a", **GLUE))


def test_parts_may_share_a_name_but_need_an_order():
    frame = pl.DataFrame({"a": [1, None], "b": [[0.5], None]})
    parts = [pl.lit("x"), pl.lit("y"), pl.all(), "a"]
    plain = pl.DataFrame({"x": "x", "y": "y", **frame.to_dict(), "again": frame["a"]})
    found = frame.select(expressions.hash_rows("md5", parts)).to_series()
    assert found.equals(abreast.hash_rows("md5", plain))
    nothing = frame.select(expressions.hash_rows("md5", [pl.col(pl.Date), "a"])).to_series()
    assert nothing.equals(abreast.hash_rows("md5", frame.select("a")))
    for unordered in {"a", "b"}, frozenset("ab"), [{"a", "b"}]:
        with pytest.raises(TypeError, match="sorted"):
            expressions.hash_rows("md5", unordered)
