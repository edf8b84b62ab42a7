"""The package in hashlib's place."""

import functools
import hashlib
import hmac
import inspect
import io
import pickle
import subprocess
import sys

import pytest

import abreast


def test_every_guaranteed_algorithm_has_a_constructor():
    assert abreast.algorithms_guaranteed >= hashlib.algorithms_guaranteed
    for name in abreast.algorithms_available:
        start = getattr(abreast, name)
        assert start().name == start.__name__ == abreast.new(name).name == name
        assert pickle.loads(pickle.dumps(start)) is start


def test_a_constructor_has_a_signature():
    assert [*inspect.signature(abreast.md5).parameters] == ["data", "usedforsecurity", "string"]


def test_every_public_name_exists():
    names = [name for name in abreast.__all__ if getattr(abreast, name)]
    assert {"blake3", "hash_many", "verify"} <= set(names) & set(dir(abreast))
    assert not hasattr(abreast, "sha257")


def test_the_import_needs_no_other_module():
    script = (
        "import sys; old = {*sys.modules}; import abreast; print(*sorted({*sys.modules} - old))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [
        b"abreast",
        b"abreast._native",
    ]


@pytest.mark.parametrize("name", ["sha256", "sha3_512", "blake2s"])
def test_a_message_that_outgrows_the_room_for_short_ones(name):
    data = bytes(range(130))
    for first in range(70):
        for end in first, 63, 64, 65, 130:
            ours = abreast.new(name, data[:first]).copy()
            ours.update(data[first:end])
            assert ours.digest() == hashlib.new(name, data[: max(first, end)]).digest()


def test_keywords():
    for ours in (
        abreast.new(name="md5", data=b"ab", usedforsecurity=False),
        abreast.new("md5", string=b"ab"),
        abreast.md5(string=b"ab"),
        abreast.md5(data=b"ab"),
    ):
        assert ours.digest() == hashlib.md5(b"ab").digest()


@pytest.mark.parametrize("name", ["shake_128", "shake_256"])
def test_shake(name):
    ours, theirs = getattr(abreast, name)(b"ab"), hashlib.new(name, b"ab")
    for attribute in ("name", "digest_size", "block_size"):
        assert getattr(ours, attribute) == getattr(theirs, attribute)
    for length in 0, 1, 64, 136, 168, 169, 10_000:
        assert ours.digest(length) == theirs.digest(length)
        assert ours.copy().hexdigest(length=length) == theirs.hexdigest(length)
        ours.update(bytes(length))
        theirs.update(bytes(length))


@pytest.mark.parametrize("name", ["blake2b", "blake2s"])
def test_blake2(name):
    start, their_start = getattr(abreast, name), getattr(hashlib, name)
    most = their_start.MAX_DIGEST_SIZE
    assert (start.MAX_DIGEST_SIZE, start.MAX_KEY_SIZE) == (most, their_start.MAX_KEY_SIZE)
    for size in 1, 20, most:
        for key in b"", b"k", b"k" * most:
            for data in b"", b"a", bytes(128), bytes(5000):
                theirs = their_start(data, digest_size=size, key=key)
                ours = abreast.new(name, digest_size=size, key=key)
                abreast.update_many([ours], [data])
                assert (ours.copy().digest(), ours.digest_size) == (theirs.digest(), size)
                assert start(data, digest_size=size, key=key).digest() == theirs.digest()


@pytest.mark.parametrize("name", ["blake2b", "blake2s"])
def test_blake2s_salt_and_person(name):
    ours, theirs = getattr(abreast, name), getattr(hashlib, name)
    assert (ours.SALT_SIZE, ours.PERSON_SIZE) == (theirs.SALT_SIZE, theirs.PERSON_SIZE)
    full = bytes(range(1, 1 + ours.SALT_SIZE))
    for options in {"salt": b"s"}, {"person": full}, {"salt": full, "person": b"p", "key": b"k"}:
        for data in b"", b"a" * 300:
            expected = theirs(data, digest_size=20, **options).digest()
            assert ours(data, digest_size=20, **options).digest() == expected
            assert abreast.new(name, data, digest_size=20, **options).copy().digest() == expected
    with pytest.raises(ValueError, match="salt"):
        ours(salt=full + b"!")


def test_hmacs_in_hex():
    assert abreast.hmac_many("md5", b"k", [b"a"], hex=True) == [
        hmac.digest(b"k", b"a", "md5").hex()
    ]


def test_blake2s_other_parameters_pass_only_as_defaults():
    defaults = {"fanout": 1, "depth": 1, "last_node": False}
    defaults |= dict.fromkeys(["leaf_size", "node_offset", "node_depth", "inner_size"], 0)
    assert abreast.blake2b(b"a", **defaults).digest() == hashlib.blake2b(b"a", **defaults).digest()
    for keyword, default in defaults.items():
        other = {keyword: default + 1}
        with pytest.raises(TypeError, match=f"does not support '{keyword}'.*hashlib.blake2s"):
            abreast.blake2s(**other)
        with pytest.raises(TypeError, match=f"'{keyword}'"):
            abreast.new("blake2b", **other)


def test_a_shorter_blake2b_by_name():
    name, theirs = "blake2b-160", functools.partial(hashlib.blake2b, digest_size=20)
    messages = [bytes(length) for length in range(300)]
    expected = [theirs(message).digest() for message in messages]
    assert abreast.hash_many(name, messages) == expected
    assert abreast.new(name, messages[7]).digest() == expected[7]
    assert abreast.merkle_root(name, expected[:2]) == theirs(expected[0] + expected[1]).digest()
    for key in b"k", bytes(200), bytes(5000):
        tags = [hmac.digest(key, message, theirs) for message in messages]
        assert abreast.hmac_many(name, key, messages) == tags
    first = hmac.digest(b"p", b"s\0\0\0\1", theirs)
    both = int.from_bytes(first) ^ int.from_bytes(hmac.digest(b"p", first, theirs))
    assert abreast.pbkdf2_hmac(name, b"p", b"s", 2) == both.to_bytes(20)
    with pytest.raises(ValueError, match="only for files"):
        abreast.hash_many("crc32", messages)


def test_functions():
    for length in None, 50:
        arguments = {"password": b"p", "salt": b"s", "iterations": 3, "dklen": length}
        expected = hashlib.pbkdf2_hmac(hash_name="sha3_256", **arguments)
        assert abreast.pbkdf2_hmac(hash_name="sha3_256", **arguments) == expected
    for digest in "ripemd128", abreast.ripemd128:
        found = abreast.file_digest(io.BytesIO(b"abc"), digest)
        assert found.hexdigest() == "c14a12199c66e4ba84636b0f69144c77"


@pytest.mark.parametrize(
    "error, call",
    [
        (TypeError, "new()"),
        (TypeError, "new('md5', name='sha1')"),
        (TypeError, "md5(None)"),
        (TypeError, "md5(b'a', string=b'b')"),
        (TypeError, "md5(key=b'k')"),
        (TypeError, "md5(digest_size=16)"),
        (TypeError, "md5().digest(16)"),
        (TypeError, "shake_128().digest()"),
        (ValueError, "shake_128().digest(-1)"),
        (ValueError, "shake_128().digest(1 << 40)"),
        (ValueError, "blake2s(digest_size=0)"),
        (ValueError, "blake2s(digest_size=33)"),
        (ValueError, "blake2s(key=bytes(33))"),
        (TypeError, "md5(salt=b'')"),
        (TypeError, "blake2s(sallt=b'')"),
    ],
)
def test_bad_arguments(error, call):
    with pytest.raises(error):
        eval(f"abreast.{call}")
