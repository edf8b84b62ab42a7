"""Measures the Python package against its peers on one core, for the table in docs/performance.md.

Needs abreast, duckdb, pandas, polars, polars-hash and pyarrow. It writes the table only after a run of all
suites without --print. The targets appear in the terminal alone.

Install abreast with pip. The library that CI builds leaves PyO3 unoptimised, which makes a call on
one message about twice as slow.
"""

import argparse
import ctypes
import hashlib
import os
import random
import statistics
import string
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

# Before any library sizes its pool of threads.
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import polars_hash
import pyarrow as pa

import abreast
import abreast.polars

CHECKOUT = Path(__file__).parents[2]
ROWS = 1_000_000

Call = Callable[[], Any]


@dataclass
class Race:
    """Calls that take turns."""

    ours: dict[str, tuple[Call, float | None]]
    """Each row of the table, with its target."""
    peers: dict[str, Call]
    count: int
    """The messages in each call."""
    rounds: int
    must_agree: bool = True


def as_hex(result: Any) -> Any:
    """Any contender's digests in one form."""
    if isinstance(result, Path):
        result = pl.read_parquet(result, columns=["key"])["key"]
    column = pl.Series(result.tolist() if isinstance(result, pd.Series) else result)
    return column.bin.encode("hex") if column.dtype == pl.Binary else column


def measure(race: Race) -> Iterator[tuple[str, str]]:
    """Each row of the table, and how it compares with its target."""
    calls = {work: call for work, (call, _) in race.ours.items()} | race.peers
    first, *others = (as_hex(call()) for call in calls.values())
    if race.must_agree and not all(first.equals(other) for other in others):
        sys.exit(f"the digests differ among {', '.join(calls)}")
    del first, others
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(race.rounds):
        for name in random.sample(list(calls), len(calls)):
            start = time.perf_counter_ns()
            result = calls[name]()
            times[name].append((time.perf_counter_ns() - start) / race.count)
            del result
    for work, (_, target) in race.ours.items():
        yield table_row(work, times[work], {peer: times[peer] for peer in race.peers}, target)


def table_row(
    work: str, ours: list[float], peers: dict[str, list[float]], target: float | None
) -> tuple[str, str]:
    best = min(peers, key=lambda peer: statistics.median(peers[peer]))
    ratios = [theirs / our for theirs, our in zip(peers[best], ours, strict=True)]
    low, ratio, high = statistics.quantiles(ratios, method="inclusive")
    row = (
        f"| {work} | {statistics.median(ours):,.0f} | {best}, {statistics.median(peers[best]):,.0f} "
        f"| {ratio:.2f}x ±{(high - low) / 2:.2f} |"
    )
    if target is None:
        return row, ""
    return row, f"target {target:.2f}x, {'met' if round(ratio, 2) >= target else 'MISSED'}"


def random_texts(rng: Any, least: int, most: int) -> Any:
    letters = np.frombuffer((string.ascii_letters + string.digits).encode(), np.uint8)
    offsets = np.cumsum([0, *rng.integers(least, most + 1, ROWS).tolist()], dtype=np.int32)
    data = letters[rng.integers(0, len(letters), offsets[-1], np.uint8)]
    return pa.Array.from_buffers(pa.string(), ROWS, [None, *map(pa.py_buffer, [offsets, data])])


def orders() -> Any:
    """Six columns of mixed types, two of them with nulls."""
    rng = np.random.default_rng(1)
    # Polars keeps the trailing zeros of a fraction of a second and DuckDB does not, so there are none.
    microseconds = rng.integers(16 * 10**13, 18 * 10**13, ROWS) * 10 + rng.integers(1, 10, ROWS)
    columns = {
        "id": rng.integers(0, 10**9, ROWS),
        "email": random_texts(rng, 15, 30),
        "day": pa.array(rng.integers(15_000, 20_000, ROWS, np.int32), pa.date32()),
        "time": pa.array(microseconds, pa.timestamp("us")),
        "price": pa.array(rng.integers(0, 10**6, ROWS) / 100, mask=rng.random(ROWS) < 0.05).cast(
            pa.decimal128(12, 2)
        ),
        "is_paid": pa.array(rng.random(ROWS) < 0.5, mask=rng.random(ROWS) < 0.05),
    }
    return pa.table(columns)


def query(table: Any, expression: str) -> Call:
    """DuckDB on its own copy of the table."""
    database = duckdb.connect(config={"threads": 1})
    database.register("source", table)
    database.execute("create table stored as from source")
    return lambda: database.sql(f"select {expression} from stored").to_arrow_table().column(0)


def short_messages() -> Iterator[Race]:
    has_avx512 = "avx512vl" in Path("/proc/cpuinfo").read_text()
    table = pa.table({"id": random_texts(np.random.default_rng(1), 20, 40)})
    frame, hash_column = pl.DataFrame(table), partial(abreast.hash_column, "sha256")
    ours: dict[str, tuple[Call, float | None]] = {
        "`hash_column`, pyarrow, binary": (partial(hash_column, table["id"]), None),
        "`hash_column`, pyarrow, hex": (partial(hash_column, table["id"], hex=True), None),
        "`hash_column`, Polars, binary": (partial(hash_column, frame["id"]), 7),
        "`hash_column`, Polars, hex": (partial(hash_column, frame["id"], hex=True), 6),
    }
    # Neither gives bytes directly. Decoding their hex would only slow them, so it is left out.
    peers = {
        "polars-hash": lambda: frame.select(polars_hash.col("id").chash.sha2_256()).to_series(),
        "DuckDB": query(table, "sha256(id)"),
    }
    yield Race(ours, peers, ROWS, 7)

    messages, sha256 = frame["id"].cast(pl.Binary).to_list(), hashlib.sha256
    ours = {
        "`hash_many`": (partial(abreast.hash_many, "sha256", messages), 6 if has_avx512 else 4.5)
    }
    yield Race(ours, {"hashlib": lambda: [sha256(one).digest() for one in messages]}, ROWS, 5)


def pandas_integers() -> Iterator[Race]:
    ids, sha256 = pd.Series(np.random.default_rng(1).integers(0, 10**12, ROWS)), hashlib.sha256
    ours = partial(abreast.hash_column, "sha256", ids)
    peers = {"hashlib": lambda: [sha256(b"%d" % one).digest() for one in ids.tolist()]}
    yield Race({"`hash_column`, pandas `int64`": (ours, 5)}, {**peers}, ROWS, 5)


def single_messages() -> Iterator[Race]:
    messages = [random.randbytes(16) for _ in range(20_000)]

    def loop(module: Any) -> Call:
        return lambda: [module.sha256(message).digest() for message in messages]

    work = "`sha256(…).digest()` of 16 bytes"
    yield Race({work: (loop(abreast), 1)}, {"hashlib": loop(hashlib)}, len(messages), 21)


def long_messages() -> Iterator[Race]:
    """Against the Rust library, by way of its C interface."""
    count, size, sha256 = 64, 1 << 20, 6
    messages = [random.randbytes(size) for _ in range(count)]
    hash_many = ctypes.CDLL(str(CHECKOUT / "target/release/libabreast.so")).abreast_hash_many
    pointers = (ctypes.c_char_p * count)(*messages)
    lengths = (ctypes.c_size_t * count)(*map(len, messages))

    def rust() -> list[bytes]:
        out = (ctypes.c_uint8 * (32 * count))()
        hash_many(sha256, pointers, lengths, ctypes.c_size_t(count), out, ctypes.c_size_t(len(out)))
        digests = bytes(out)
        return [digests[start : start + 32] for start in range(0, len(digests), 32)]

    ours = partial(abreast.hash_many, "sha256", messages)
    yield Race({"`hash_many`, 64 × 1 MiB": (ours, 0.91)}, {"Rust": rust}, count, 11)


def rows() -> Iterator[Race]:
    table = orders()
    cells = ", ".join(f"coalesce({name}::varchar, '^^')" for name in table.column_names)
    ours = partial(abreast.hash_rows, "md5", table, separator="|", null="^^", hex=True)
    peers = {"DuckDB": query(table, f"md5(concat_ws('|', {cells}))")}
    yield Race({"`hash_rows`, MD5 of six mixed columns": (ours, 3)}, peers, ROWS, 7)
    exact = partial(abreast.hash_rows, "md5", table, hex=True)
    yield Race({"the same, exact keys": (exact, 1)}, {"our joined text": ours}, ROWS, 11, False)


def parquet() -> Iterator[Race]:
    """Each job reads the columns that it needs, and writes the ID and the new key."""
    cells = pl.all().cast(pl.String).fill_null("^^")
    jobs = {
        "a salted SHA-256": (
            abreast.polars.hash_column("sha256", "email", prefix=b"sixteen of salt.", hex=True),
            polars_hash.concat_str([pl.lit("sixteen of salt."), "email"]).chash.sha2_256(),
        ),
        "MD5 row keys": (
            abreast.polars.hash_rows("md5", pl.all(), separator="|", null="^^", hex=True),
            polars_hash.concat_str(cells, separator="|").nchash.md5(),
        ),
        "UUIDv5": (
            abreast.polars.uuid5_column(uuid.NAMESPACE_URL, "email"),
            polars_hash.col("email").uuidhash.uuid5(str(uuid.NAMESPACE_URL)),
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "source"), Path(folder, "result")
        pl.DataFrame(orders()[: ROWS // 2]).write_parquet(source)

        def run(key: Any) -> Path:
            pl.scan_parquet(source).select("id", key=key).sink_parquet(result)
            return result

        for job, (ours, theirs) in jobs.items():
            work, peers = (
                f"Polars, Parquet to Parquet, {job}",
                {"polars-hash": partial(run, theirs)},
            )
            yield Race({work: (partial(run, ours), 2)}, {**peers}, ROWS // 2, 5)


def import_row() -> tuple[str, str]:
    times: dict[str, list[float]] = {"abreast": [], "hashlib": []}
    for _ in range(11):
        for module, found in times.items():
            script = f"from time import perf_counter_ns as now; s = now(); import {module}; print(now() - s)"
            found.append(float(subprocess.check_output([sys.executable, "-c", script])))
    return table_row("`import abreast`", times.pop("abreast"), times, 1 / 3)


SUITES: dict[str, Callable[[], Iterator[Race]]] = {
    "short": short_messages,
    "pandas": pandas_integers,
    "single": single_messages,
    "long": long_messages,
    "rows": rows,
    "parquet": parquet,
}


def cpu_name() -> str:
    """A virtual machine's name for its CPU often leaves out the generation, which the numbers give."""
    pairs = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    fields = {key.strip(): value.strip() for key, _, value in pairs}
    if "cpu family" not in fields:
        return os.uname().machine
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*SUITES, "import"])
    parser.add_argument("--print", action="store_true", help="leave the page alone")
    options = parser.parse_args()
    lines = ["| work | abreast, ns each | fastest peer, ns | ratio |", "|---|--:|---|--:|"]
    for suite in options.only or [*SUITES, "import"]:
        if suite == "import":
            found = [import_row()]
        else:
            found = [row for race in SUITES[suite]() for row in measure(race)]
        for row, verdict in found:
            print(row, verdict, flush=True)
            lines.append(row)
    names = ["duckdb", "pandas", "polars", "polars-hash", "pyarrow"]
    versions = ", ".join(f"{name} {version(name)}" for name in names)
    lines += ["", f"{cpu_name()}. Python {sys.version.split()[0]}, {versions}.", ""]
    print(lines[-2])
    if not options.print and not options.only:
        page, begin = CHECKOUT / "docs/performance.md", "<!-- begin python -->\n"
        before, rest = page.read_text().split(begin)
        after = rest[rest.index("<!-- end python -->") :]
        page.write_text(before + begin + "\n".join(lines) + after)


if __name__ == "__main__":
    main()
