import base64
import hashlib
import os
import pathlib
import zlib

import pytest

import abreast


def test_a_failure_loses_no_other_file(tree):
    calls = []
    paths = [tree[5], "absent", pathlib.Path("tree"), "nul\0", *map(os.fsencode, tree)]
    results = abreast.hash_files("sha1", paths, progress=lambda *now: calls.append(now))
    assert [result.path for result in results] == [os.fsdecode(path) for path in paths]
    assert [type(result.error) for result in results[1:4]] == [
        FileNotFoundError,
        IsADirectoryError,
        OSError,
    ]
    for result in results[:1] + results[4:]:
        content = pathlib.Path(result.path).read_bytes()
        assert (result.digest, result.size) == (hashlib.sha1(content).digest(), len(content))
    assert results[0] and not results[1]
    assert calls[-1] == (sum(result.size for result in results),) * 2
    with pytest.raises(FileNotFoundError, match="absent"):
        results[1].hexdigest()


def test_several_algorithms_and_checksums(tree):
    names = ["CRC-32", "sha3_256", "blake2b-160", "md5", "crc32", "md5"]
    *results, absent = abreast.hash_files(iter(names), [*tree[:200], "absent"])
    for result in results:
        data = pathlib.Path(result.path).read_bytes()
        assert result.digests == {
            "CRC-32": zlib.crc32(data).to_bytes(4),
            "crc32": result.digest,
            "sha3_256": hashlib.sha3_256(data).digest(),
            "blake2b-160": hashlib.blake2b(data, digest_size=20).digest(),
            "md5": bytes.fromhex(result.hexdigest("md5")),
        }
        assert result.digests["md5"] == hashlib.md5(data).digest()
    assert absent.digests == {}
    assert abreast.hash_files("xxh64", tree[:1])[0].hexdigest() == "ef46db3751d8e999"
    pathlib.Path("list").write_text(f"{results[9].hexdigest()}  {tree[9]}\n")
    assert abreast.verify("list", algorithm="crc32")
    for wrong in [], ["md5", "crc33"]:
        with pytest.raises(ValueError, match="algorithm"):
            abreast.hash_files(wrong, tree)


def test_direct_reads(tree):
    assert abreast.hash_files("md5", [os.devnull])[0]
    assert not abreast.hash_files("md5", [os.devnull], direct=True)[0]
    pathlib.Path("list").write_text(f"{hashlib.md5().hexdigest()}  {os.devnull}\n")
    assert abreast.verify("list") and abreast.verify("list", direct=True).errors
    if not abreast.hash_files("md5", tree[1:2], direct=True)[0]:
        pytest.skip("this file system cannot bypass its cache")
    assert abreast.hash_files("md5", tree, direct=True) == abreast.hash_files("md5", tree)


def test_an_exception_from_progress_stops_the_work():
    with pytest.raises(ZeroDivisionError):
        abreast.hash_files("md5", ["/dev/zero"], progress=lambda done, total: done / 0)


def test_verify(tree, command):
    listed = pathlib.Path("SUMS")
    listed.write_bytes(command("-r", "tree"))
    outcome = abreast.verify(listed)
    assert outcome and sorted(outcome.matched) == sorted(tree)

    pathlib.Path(tree[1]).write_text("other")
    os.remove(tree[2])
    listed.write_bytes(listed.read_bytes() + b"a" * 63 + b"  cut\n")
    outcome = abreast.verify(listed, threads=1)
    assert not outcome and outcome.changed == [tree[1]]
    assert [error.filename for error in outcome.errors] == [tree[2]]
    assert [line for line, _ in outcome.damaged_lines] == [601]


def test_a_list_that_verifies_nothing_is_an_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        abreast.verify(tmp_path / "absent")
    (tmp_path / "prose").write_text("Nothing here\n")
    with pytest.raises(ValueError, match="no properly formatted"):
        abreast.verify(tmp_path / "prose")


def test_a_dash_is_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pathlib.Path("-").write_text("data")
    pathlib.Path("list").write_text(f"{hashlib.md5().hexdigest()}  -\n")
    assert abreast.verify("list").changed == ["-"]


def test_s3_etag(tmp_path):
    path, part = tmp_path / "file", 5 << 20
    path.write_bytes(b"A" * part + b"B" * part + b"C" * part)
    assert abreast.s3_etag(path, part) == "b2add96cc9702bbf4efb0ccdfc6b7747-3"
    assert abreast.s3_etag(path, 4 * part) == hashlib.md5(path.read_bytes()).hexdigest()
    assert abreast.s3_etag(path, 4 * part, threshold=part).endswith("-1")
    assert abreast.s3_etag(path, algorithm="sha256").endswith("=-2")
    sums = b"".join(zlib.crc32(letter * part).to_bytes(4) for letter in (b"A", b"B", b"C"))
    composite = base64.b64encode(zlib.crc32(sums).to_bytes(4)).decode()
    assert abreast.s3_etag(path, part, algorithm="crc32") == f"{composite}-3"
    [whole] = abreast.hash_files("crc64nvme", [path])
    assert abreast.s3_etag(path, algorithm="crc64nvme") == base64.b64encode(whole.digest).decode()
    with pytest.raises(ValueError, match="S3 takes one algorithm"):
        abreast.s3_etag(path, algorithm="blake3")
    with pytest.raises(ValueError, match="unknown.*crc32c"):
        abreast.s3_etag(path, algorithm="crc33")
    with pytest.raises(FileNotFoundError):
        abreast.s3_etag(tmp_path / "absent")
