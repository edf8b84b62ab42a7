"""Each job of the command, built for Windows and run under Wine."""

import hashlib
import json
import os
import subprocess
from pathlib import Path

import bagit
import pytest

ABREAST = Path(os.environ["ABREAST"]).resolve()
WINE = {**os.environ, "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
FILES = {"d/f1": b"first", "d/f2": b"second", "d/sub/é 3": b"third" * 20_000}


@pytest.fixture(scope="session", autouse=True)
def wine_server():
    # Without a server that stays, each call would start one and wait for it to end.
    os.makedirs(WINE["WINEPREFIX"], exist_ok=True)
    quiet = {"env": WINE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(["wineserver", "-p"], check=False, **quiet)
    subprocess.run(["wine", "wineboot"], check=True, **quiet)
    yield
    subprocess.run(["wineserver", "-k"], check=False, **quiet)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(".")


def write(folder):
    for name, content in FILES.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content)


def abreast(*args, status=0):
    done = subprocess.run(["wine", ABREAST, *args], capture_output=True, env=WINE, check=False)
    assert done.returncode == status, done
    return done.stdout.decode()


def decay(path):
    before = os.stat(path)
    Path(path).write_bytes(b"X" + Path(path).read_bytes()[1:])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def lines(folder=""):
    names = {name.removeprefix(folder): content for name, content in FILES.items()}
    return "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in names.items())


def test_hashing_writes_slashes_and_expands_wildcards():
    assert abreast("-r", "d") == lines()
    assert abreast("d\\f?", "d\\sub\\*") == lines()


def test_a_list_is_saved_updated_and_checked():
    abreast("d\\f1", "-o", "SHA256SUMS")
    abreast("-r", "d", "--update", "SHA256SUMS")
    assert Path("SHA256SUMS").read_text() == lines()
    assert abreast("-c", "SHA256SUMS").count(": OK") == 3
    assert abreast("-c", "-r", ".").count(": OK") == 3
    decay("d/f2")
    assert "f2: FAILED" in abreast("-c", "SHA256SUMS", status=1)


def test_an_audit_shows_both_names_of_a_move_alike():
    Path("SHA256SUMS").write_text(lines())
    abreast("--audit", "SHA256SUMS", "d")
    os.rename("d/f1", "d/sub/f1")
    report = abreast("--audit", "SHA256SUMS", "d", status=1)
    assert report.splitlines()[0] == "d\\sub\\f1: moved from d\\f1"


def test_a_refresh_follows_a_move_and_holds_decay():
    refresh = ("--refresh", "list.jsonl", "d")
    abreast(*refresh)
    os.rename("d/f1", "d/sub/f1")
    assert abreast(*refresh).splitlines()[0] == "d\\sub\\f1: moved from d\\f1"
    decay("d/sub/f1")
    assert abreast(*refresh, "--scrub", "100%", status=1).startswith("d\\sub\\f1: corrupt")
    abreast(*refresh, status=1)
    abreast(*refresh, "--accept", "d\\sub\\f1")
    abreast(*refresh, "--full")
    saved = [json.loads(line) for line in Path("list.jsonl").read_text().splitlines()]
    assert [line.get("path") for line in saved] == ["f2", "sub/f1", "sub/é 3", None]
    assert saved[-1]["sha256"] == hashlib.sha256(b"first").hexdigest()


def test_a_copy_is_compared():
    write("copy")
    abreast("--compare", "d", "copy\\d")
    decay("copy/d/f2")
    assert abreast("--compare", "d", "copy\\d", status=1).startswith("copy\\d\\f2: changed")


def test_a_bag_is_made_and_validated():
    abreast("--make-bag", "d")
    assert bagit.Bag("d").is_valid()
    abreast("--bag", "d")
    decay("d/data/f1")
    assert "f1: changed" in abreast("--bag", "d", status=1)


def test_a_tree_digest_and_an_etag():
    assert abreast("--tree-digest", "d")[:64] == hashlib.sha256(lines("d/").encode()).hexdigest()
    data = FILES["d/sub/é 3"]
    parts = hashlib.md5(data[:65536]).digest() + hashlib.md5(data[65536:]).digest()
    assert abreast("--etag=64KiB", "d\\sub\\é 3")[:34] == hashlib.md5(parts).hexdigest() + "-2"


def test_a_torrent():
    subprocess.run(["mktorrent", "-l15", "-o", "d.torrent", "d"], check=True, capture_output=True)
    assert abreast("--torrent", "d.torrent").count(": OK") == 3
    decay("d/sub/é 3")
    assert "3: FAILED" in abreast("--torrent", "d.torrent", status=1)
