"""What a user's type checker makes of the package."""

import pytest

import abreast

mypy, _ = map(pytest.importorskip, ["mypy.api", "polars"])


def test_typos_are_caught_and_results_are_known(tmp_path):
    lines = ["import polars as pl", "import abreast", "abreast.sha265(b'')"]
    lines += ["reveal_type(abreast.hash_rows('md5', pl.DataFrame(), hex=True))"]
    lines += [f"abreast.{name}(b'').digest()" for name in abreast.algorithms_available]
    options = ["--strict", "--config-file=", f"--cache-dir={tmp_path}", "-c", "\n".join(lines)]
    error, revealed, summary = mypy.run(options)[0].splitlines()
    assert "sha265" in error and revealed.endswith('Series"') and "1 error" in summary
