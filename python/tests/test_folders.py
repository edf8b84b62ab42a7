import errno
import hashlib
import os
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

import abreast

NAMES = ["a", "b", "c", "d", "e", "sub/é"]


def md5(text):
    return hashlib.md5(text.encode()).hexdigest()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The folder `top`, whose files hold their own names."""
    monkeypatch.chdir(tmp_path)
    Path("top/sub").mkdir(parents=True)
    for name in NAMES:
        Path("top", name).write_bytes(name.encode())
        os.utime(Path("top", name), (10**9, 10**9))


def disturb(folder):
    Path(folder, "a").write_text("edited")
    Path(folder, "b").rename(Path(folder, "moved"))
    Path(folder, "c").unlink()
    Path(folder, "fresh").write_text("fresh")


DISTURBED = {"a": "changed", "moved": "moved", "c": "missing", "fresh": "new"}


def statuses(report):
    return {Path(finding.path).name: finding.status for finding in report.findings}


def test_audit():
    Path("list").write_bytes("".join(f"{md5(n)}  s3/{n}\n" for n in NAMES).encode("cp1252"))
    options = {"encoding": "windows-1252", "strip_prefix": "s3/"}
    report = abreast.audit("list", Path("top"), **options)
    assert report and (report.findings, report.unchanged) == ([], 6)
    disturb("top")
    report = abreast.audit("list", "top", algorithm="md5", **options)
    assert not report and statuses(report) == DISTURBED
    changed, *_, moved = report.findings
    assert (changed.expected, changed.found) == ({"md5": md5("a")}, {"md5": md5("edited")})
    assert moved.moved_from == os.path.join("top", "b")
    assert "fresh" not in statuses(abreast.audit("list", "top", exclude="fr*", **options))


def test_a_damaged_line_fails_an_audit():
    lines = [f"{md5(name)}  {name}\n" for name in NAMES]
    Path("list").write_bytes("".join([*lines, lines[0][1:]]).encode())
    report = abreast.audit("list", "top")
    assert not report and [line for line, _ in report.damaged_lines] == [7]


def test_compare():
    shutil.copytree("top", "copy")
    calls = []
    assert abreast.compare("top", "copy", progress=lambda done, total: calls.append(done))
    assert calls[-1] == 22
    disturb("copy")
    report = abreast.compare("top", "copy", algorithm=["md5", "crc32"], threads=1)
    assert not report and statuses(report) == DISTURBED
    assert set(report.findings[0].found) == {"md5", "crc32"}


def test_refresh():
    report = abreast.refresh("list", "top", algorithm="md5")
    assert report and [*statuses(report).values()] == ["new"] * 6
    assert md5("sub/é") in Path("list").read_text("utf-8")
    disturb("top")
    report = abreast.refresh("list", "top")
    assert report and statuses(report) == DISTURBED

    Path("top/d").write_text("D")
    os.utime("top/d", (10**9, 10**9))
    assert abreast.refresh("list", "top").findings == []
    report = abreast.refresh("list", "top", full=True)
    assert not report and statuses(report) == {"d": "corrupt"}
    assert not abreast.refresh("list", "top")
    assert abreast.refresh("list", "top", accept=report.findings[0].path, dry_run=True)
    assert not abreast.refresh("list", "top")
    assert abreast.refresh("list", "top", accept=[Path("top/d")])
    assert "former_path" in Path("list").read_text("utf-8")
    assert abreast.refresh("list", "top", prune=timedelta(0))
    assert "former_path" not in Path("list").read_text("utf-8")


def test_a_scrub_tells_what_it_has_read():
    with pytest.raises(ValueError, match="nothing to verify"):
        abreast.refresh("list", "top", scrub="10%")
    abreast.refresh("list", "top")
    coverage = abreast.refresh("list", "top", scrub="1B").coverage
    assert (coverage.read_files, coverage.trusted_files) == (1, 5)
    assert coverage.oldest_verification < timedelta(hours=1)
    with pytest.raises(ValueError, match="such as 10%"):
        abreast.refresh("list", "top", scrub="some")


def test_a_refresh_of_a_vanished_folder_needs_force():
    abreast.refresh("list", "top")
    before = Path("list").read_bytes()
    for name in NAMES:
        Path("top", name).unlink()
    with pytest.raises((OSError, ValueError), match="gone"):
        abreast.refresh("list", "top")
    assert Path("list").read_bytes() == before
    assert [*statuses(abreast.refresh("list", "top", force=True)).values()] == ["missing"] * 6


def test_tree_digest():
    lines = [f"{hashlib.sha256(name.encode()).hexdigest()}  {name}\n".encode() for name in NAMES]
    assert abreast.tree_digest("top") == hashlib.sha256(b"".join(lines)).digest()
    found = abreast.tree_digest("top", exclude=["sub/", "a"])
    assert found == hashlib.sha256(b"".join(lines[1:5])).digest()


def test_bags():
    abreast.make_bag("top", algorithm=["md5", "sha256"])
    assert pytest.importorskip("bagit").Bag("top").is_valid()
    assert f"{md5('a')}  data/a\n" in Path("top/manifest-md5.txt").read_text("utf-8")
    assert abreast.validate_bag("top")
    with pytest.raises((OSError, ValueError), match="bag already"):
        abreast.make_bag("top")
    Path("top/data/a").write_text("A")
    report = abreast.validate_bag("top")
    assert not report and statuses(report) == {"a": "changed"}


def test_a_list_in_another_encoding_and_with_a_prefix():
    Path("list").write_bytes(f"{md5('sub/é')}  /mnt/top/sub/é\n".encode("cp1252"))
    assert not abreast.verify("list", strip_prefix="/mnt/")
    assert abreast.verify("list", strip_prefix="/mnt/", encoding="cp1252").matched == ["top/sub/é"]


def test_lists_are_found_and_checked_where_they_lie():
    outcome = abreast.verify("top", recursive=True)
    assert not outcome and [error.filename for error in outcome.errors] == ["top"]
    Path("top/a.md5").write_text(f"{md5('a')}\n")
    Path("top/sub/MD5SUMS").write_bytes(f"{md5('sub/é')}  é\n".encode())
    outcome = abreast.verify("top", recursive=True)
    assert outcome and sorted(map(Path, outcome.matched)) == [Path("top/a"), Path("top/sub/é")]

    Path("top/MD5SUMS").write_text(f"{md5('other')}  b\n{md5('c')[1:]}  c\n")
    Path("top/SHA256SUMS").write_text("")
    outcome = abreast.verify("top", recursive=True)
    assert not outcome and [*map(Path, outcome.changed)] == [Path("top/b")]
    assert [(line, "MD5SUMS" in fault) for line, fault in outcome.damaged_lines] == [(2, True)]
    assert [Path(error.filename).name for error in outcome.errors] == ["SHA256SUMS"]
    assert abreast.verify("top", recursive=True, exclude="*SUMS")


@pytest.mark.parametrize(
    "error, call",
    [
        (FileNotFoundError, "tree_digest('absent')"),
        (FileNotFoundError, "audit('absent', 'top')"),
        (FileNotFoundError, "refresh('list', 'absent')"),
        (FileNotFoundError, "validate_bag('absent')"),
        (ValueError, "audit('top/a', 'top')"),
        (ValueError, "compare('top', 'top')"),
        (ValueError, "tree_digest('top', exclude='[')"),
        (ValueError, "make_bag('top', algorithm='whirlpool')"),
        (ValueError, "verify('absent', encoding='klingon')"),
        (ValueError, "verify('absent', exclude='a')"),
    ],
)
def test_bad_input(error, call):
    with pytest.raises(error):
        eval(f"abreast.{call}")
    assert Path("top/a").exists()


def test_a_missing_folder_is_named_and_has_an_errno(tmp_path):
    for job in abreast.tree_digest, abreast.make_bag, abreast.validate_bag:
        with pytest.raises(FileNotFoundError, match="absent") as caught:
            job(tmp_path / "absent")
        assert caught.value.errno == errno.ENOENT


def test_messages_name_pythons_arguments(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d").mkdir()
    with pytest.raises(ValueError, match="use force=True"):
        abreast.refresh("list", "d")
    assert abreast.refresh("list", "d", force=True)
    (tmp_path / "a").write_bytes(b"a")
    (tmp_path / "sums").write_text(f"{abreast.md5(b'a').hexdigest()}  old/a\n")
    assert 'strip_prefix="old/"' in abreast.verify("sums").notes[0]
    assert abreast.verify("sums", strip_prefix="old/")
    (tmp_path / "a").write_bytes(bytes(range(100)))
    (tmp_path / "sums").write_text(f"{abreast.s3_etag('a', 71)}  a\n")
    assert "part_size=" in abreast.verify("sums").notes[0]
    assert abreast.verify("sums", part_size=71)
    with pytest.raises(OSError) as caught:
        abreast.audit("nowhere", "d")
    assert caught.value.filename == "nowhere"
