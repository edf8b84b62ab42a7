"""The command against what bagit, boto3, mktorrent, libtorrent and hashdeep really write."""

import base64
import hashlib
import json
import os
import random
import subprocess
from pathlib import Path

import bagit
import boto3
import libtorrent
import pytest
from boto3.s3.transfer import TransferConfig
from moto.server import ThreadedMotoServer
from s3transfer.manager import TransferManager

ABREAST = Path(os.environ.get("ABREAST", "target/release/abreast")).resolve()
MIB = 1 << 20
SIZES = {"big": 700_001, "empty": 0, "exact": 131_072, "sub/50% é": 16_384, "sub/small": 5}


def abreast(*args):
    done = subprocess.run([ABREAST, *args], capture_output=True, text=True, check=False)
    return done.returncode, done.stdout


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("top/sub").mkdir(parents=True)
    for name, size in SIZES.items():
        Path("top", name).write_bytes(random.Random(size).randbytes(size))


def flip(path, offset):
    content = bytearray(Path(path).read_bytes())
    content[offset] ^= 1
    Path(path).write_bytes(content)


def test_bagit():
    Path("top/line\nbreak").write_text("x")
    bagit.make_bag("top", checksums=["md5", "sha512"])
    assert abreast("--bag", "top") == (
        0,
        f"top: valid (6 files, {sum(SIZES.values()) + 1} bytes)\n",
    )
    flip("top/data/big", 9)
    assert not bagit.Bag("top").is_valid()
    status, output = abreast("--bag", "top")
    assert status == 1 and output.startswith("top/data/big: changed")


@pytest.mark.parametrize(
    ("name", "text", "is_valid"),
    [
        ("bag-info.txt", f"Payload-Oxum: 0{sum(SIZES.values())}.0{len(SIZES)}\n", True),
        ("bag-info.txt", "Source : one\n  two\n\nEmpty:\n", True),
        ("bag-info.txt", "no colon\n", False),
        ("fetch.txt", "https://example.org/big - data/big\n", True),
        ("fetch.txt", "example.org/big - data/big\n", False),
    ],
)
def test_bagit_agrees_on_tag_files(name, text, is_valid):
    bagit.make_bag("top", checksums=["md5"])
    os.remove("top/tagmanifest-md5.txt")
    Path("top", name).write_text(text)
    try:
        theirs = bagit.Bag("top").is_valid()
    except bagit.BagError:
        theirs = False
    assert (theirs, abreast("--bag", "top")[0] == 0) == (is_valid, is_valid)


@pytest.mark.parametrize("algorithms", [[], ["-a", "md5,sha1,sha224,sha256,sha384,sha512"]])
def test_bagit_accepts_our_bags(algorithms):
    for name in ["line\nbreak", "a%20b", "data", "manifest-md5.txt", " *star", "back\\slash"]:
        Path("top", name).write_text(name)
    Path("top/sub/link").symlink_to("../big")
    assert abreast("--make-bag", "top", *algorithms)[0] == 0
    bag = bagit.Bag("top")
    bag.validate()
    assert (bag.version_info, len(bag.payload_entries())) == ((1, 0), len(SIZES) + 7)
    flip("top/data/big", 9)
    assert not bagit.Bag("top").is_valid()


def test_bagit_accepts_an_empty_bag():
    Path("none").mkdir()
    assert abreast("--make-bag", "none") == (0, "none: valid (0 files, 0 bytes)\n")
    bagit.Bag("none").validate()


def test_hashdeep_both_ways():
    Path("theirs").write_bytes(subprocess.check_output(["hashdeep", "-rl", "top"]))
    assert abreast("-c", "--strict", "theirs")[1].count(": OK") == len(SIZES)
    assert abreast("-a", "md5,sha256", "--hashdeep", "-r", "top", "-o", "ours") == (0, "")
    subprocess.run(["hashdeep", "-a", "-k", "ours", "-rl", "top"], check=True)


def make_torrent(maker, name):
    if maker == "mktorrent":
        subprocess.run(["mktorrent", "-l", "16", "-o", "t.torrent", name], check=True)
        return
    create = libtorrent.create_torrent
    flags = {"v1": create.v1_only, "padded": create.v1_only | create.canonical_files}
    files = libtorrent.file_storage()
    libtorrent.add_files(files, name)
    torrent = create(files, 65_536, (flags | {"v2": create.v2_only, "hybrid": 0})[maker])
    libtorrent.set_piece_hashes(torrent, str(Path(name).absolute().parent))
    Path("t.torrent").write_bytes(libtorrent.bencode(torrent.generate()))


@pytest.mark.parametrize("maker", ["mktorrent", "v1", "padded", "v2", "hybrid"])
@pytest.mark.parametrize(("name", "folder", "count"), [("top", ".", 5), ("top/big", "top", 1)])
def test_torrents(maker, name, folder, count):
    make_torrent(maker, name)
    status, output = abreast("--torrent", "t.torrent", folder)
    assert (status, output.count(": OK")) == (0, count)

    flip("top/big", 300_000)
    info = libtorrent.torrent_info("t.torrent")
    files = info.files()
    index = next(i for i in range(files.num_files()) if files.file_name(i) == "big")
    piece = info.map_file(index, 300_000, 1).piece
    expected = f"top/big: FAILED (piece {piece})\n"
    assert abreast("--torrent", "t.torrent", folder, "--quiet") == (1, expected)


def test_names_as_libtorrent_saves_them():
    parts = [b"AC/DC", b"ACDC", b"acdc", b"a\\b", b"..", b".", b"", b"/etc", b"a\0\n\x7fb"]
    parts += [b"caf\xe9.txt", b"\x80\xf0abcd", b"\xed\xa0\x80z", "\u200b\u202ex\x85".encode()]
    parts += [b"l" * 300 + b".flac", b"m" * 241 + b".abcdefghi", ("é" * 150 + ".x").encode()]
    paths = [[b"files", part] for part in parts]
    paths += [[b"folders", part, b"%d.txt" % number] for number, part in enumerate(parts)]
    paths += [[b"folders"], [b"same.txt"], [b"same.txt"]]
    contents = [b"%4d" % number for number in range(len(paths))]
    # The keys are not sorted, which libtorrent's own encoder would mend.
    info = {
        b"pieces": hashlib.sha1(b"".join(contents)).digest(),
        b"piece length": 16_384,
        b"name": b"the/top",
        b"files": [{b"length": 4, b"path": [b"old"], b"path.utf-8": path} for path in paths],
    }
    pairs = b"".join(libtorrent.bencode(item) for pair in info.items() for item in pair)
    Path("t.torrent").write_bytes(b"d4:infod" + pairs + b"ee")

    files = libtorrent.torrent_info("t.torrent").files()
    saved = [Path(files.file_path(index)) for index in range(len(paths))]
    for path, content in zip(saved, contents, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    assert abreast("--torrent", "t.torrent") == (0, "".join(f"{path}: OK\n" for path in saved))


@pytest.fixture(scope="module")
def s3():
    server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
    server.start()
    client = boto3.client(
        "s3",
        endpoint_url=f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        region_name="us-east-1",
        aws_access_key_id="test",
        aws_secret_access_key="test",
    )
    client.create_bucket(Bucket="bucket")
    yield client
    server.stop()


def upload(s3, config=None, **arguments):
    """Uploads `f` as `upload_file` does, but without asking awscrt what kind of machine this is."""
    with TransferManager(s3, config or TransferConfig()) as manager:
        manager.upload("f", "bucket", "f", arguments).result()


@pytest.mark.parametrize("part", [8 * MIB, 5 * MIB])
@pytest.mark.parametrize("size", [0, 8 * MIB - 1, 8 * MIB, 16 * MIB, 21 * MIB + 3])
def test_etags(s3, size, part):
    Path("f").write_bytes(random.Random(size).randbytes(size))
    config = TransferConfig(multipart_threshold=part, multipart_chunksize=part)
    upload(s3, config)
    etag = s3.head_object(Bucket="bucket", Key="f")["ETag"]
    assert abreast(f"--etag={part}", "f") == (0, etag.strip('"') + "  f\n")
    Path("list").write_text(f"{etag}  f\n")
    assert abreast("-c", "list") == (0, "f: OK\n")


@pytest.mark.parametrize("size", [1000, 17 * MIB])
def test_composite_checksums(s3, size):
    Path("f").write_bytes(random.Random(size).randbytes(size))
    upload(s3, ChecksumAlgorithm="SHA256")
    head = s3.head_object(Bucket="bucket", Key="f", ChecksumMode="ENABLED")
    status, output = abreast("--etag", "-a", "sha256", "f")
    # moto may leave out the number of parts, which S3 appends.
    assert (status, output.split()[0].split("-")[0]) == (0, head["ChecksumSHA256"].split("-")[0])


@pytest.mark.parametrize("part", [8 * MIB, 17_179_870])
def test_checksums_from_object_attributes(s3, part):
    Path("f").write_bytes(random.Random(part).randbytes(20 * MIB))
    config = TransferConfig(multipart_chunksize=part)
    upload(s3, config, ChecksumAlgorithm="SHA256")
    found = s3.get_object_attributes(Bucket="bucket", Key="f", ObjectAttributes=["Checksum"])
    Path("list").write_text(f"{found['Checksum']['ChecksumSHA256']}  f\n")
    assert abreast("-c", "list") == (1, "f: FAILED\n")
    assert abreast("-c", "--etag", "list") == (0, "f: OK\n")


def stored_checksum(s3, algorithm):
    # In answer to HEAD, moto leaves out the number of parts.
    answer = s3.get_object(Bucket="bucket", Key="f", ChecksumMode="ENABLED")
    answer["Body"].read()
    return answer[f"Checksum{algorithm}"]


def assert_verifies(algorithm, value):
    """Each way to name the algorithm passes `f`, and fails it once it has changed."""
    name = algorithm.lower()
    Path("plain").write_text(f"{value}  f\n")
    Path("tagged").write_text(f"{algorithm} (f) = {value}\n")
    Path(f"f.{name}").write_text(f"{value}\n")
    Path("listing").write_text(json.dumps([{"Key": "f", f"Checksum{algorithm}": value}]))
    Path("table").write_text(f"Key,Checksum{algorithm}\nf,{value}\n")
    for expected in [(0, "f: OK\n"), (1, "f: FAILED\n")]:
        for arguments in [["-a", name, "plain"], ["tagged"], [f"f.{name}"], ["listing"], ["table"]]:
            assert abreast("-c", *arguments) == expected, arguments
        content = Path("f").read_bytes()
        Path("f").write_bytes(b"changed" + content[7:])


@pytest.mark.parametrize("size", [0, 1000, 8 * MIB - 1, 8 * MIB, 17 * MIB + 3])
@pytest.mark.parametrize("chosen", [None, "CRC32C"])
def test_crcs_of_uploads(s3, chosen, size):
    """With no arguments, boto3 stores a CRC32: of the whole below 8 MiB, and from there of parts."""
    algorithm = chosen or "CRC32"
    Path("f").write_bytes(random.Random(size).randbytes(size))
    upload(s3, **({"ChecksumAlgorithm": chosen} if chosen else {}))
    value = stored_checksum(s3, algorithm)
    assert ("-" in value) == (size >= 8 * MIB)
    assert abreast("--etag", "-a", algorithm, "f") == (0, f"{value}  f\n")
    assert_verifies(algorithm, value)


@pytest.mark.parametrize("size", [1000, 17 * MIB + 3])
@pytest.mark.parametrize("algorithm", ["CRC32", "CRC32C", "CRC64NVME"])
@pytest.mark.parametrize("form", ["base64", "hex"])
def test_crcs_of_whole_objects(s3, algorithm, size, form):
    Path("f").write_bytes(random.Random(size).randbytes(size))
    upload(s3, ChecksumAlgorithm=algorithm, ChecksumType="FULL_OBJECT")
    value = stored_checksum(s3, algorithm)
    if form == "hex":
        value = base64.b64decode(value).hex()
    flags = ["--base64"] if form == "base64" else []
    status, output = abreast("-a", algorithm, "--tag", *flags, "f")
    assert (status, output) == (0, f"{algorithm} (f) = {value}\n")
    assert_verifies(algorithm, value)


@pytest.mark.parametrize("algorithm", ["CRC32", "CRC32C", "CRC64NVME"])
def test_crcs_from_object_attributes(s3, algorithm):
    Path("f").write_bytes(random.Random(1).randbytes(17 * MIB))
    upload(s3, ChecksumAlgorithm=algorithm)
    found = s3.get_object_attributes(Bucket="bucket", Key="f", ObjectAttributes=["Checksum"])
    value = found["Checksum"][f"Checksum{algorithm}"]
    assert abreast("--etag", "-a", algorithm, "f")[1].split()[0].partition("-")[0] == value
    Path("list").write_text(f"{value}  f\n")
    assert abreast("-c", "--etag", "-a", algorithm, "list") == (0, "f: OK\n")


@pytest.mark.parametrize(
    "name",
    ["a%25b", "a%0Ab", "50%", "end ", " start", "a\nb", "a\n\n\nb", "a\x0cb", "a\u2028b", "*a"],
)
def test_a_new_bag_warns_of_just_the_names_that_bagit_rejects(name):
    Path("top", name).write_text("x")
    made = subprocess.run([ABREAST, "--make-bag", "top"], capture_output=True, check=True)
    try:
        is_valid = bagit.Bag("top").is_valid()
    except bagit.BagError:
        is_valid = False
    assert (b"bagit.py" in made.stderr) != is_valid
