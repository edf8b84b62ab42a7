import copy
import hashlib
import hmac
import io
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import abreast

DATA = random.Random(1).randbytes(1_500_000)


def test_threads_get_hashlib_s_digests():
    pool = abreast.Pool("md5", "sha256")

    def upload(index):
        stream, message = pool.new(), memoryview(DATA)[index:]
        for at in range(0, len(message), 9000 + 1500 * index):
            stream.update(message[at : at + 9000 + 1500 * index])
        return [each.digest() for each in stream.hashes()]

    with ThreadPoolExecutor(32) as threads:
        for index, found in enumerate(threads.map(upload, range(32))):
            assert found == [hashlib.new(name, DATA[index:]).digest() for name in ("md5", "sha256")]


def test_a_stream_acts_like_hashlib_s_object():
    pool = abreast.Pool("sha1")
    stream = pool.new(b"ab")
    other = stream.copy()
    stream.update(b"c")
    assert (stream.name, stream.digest_size, stream.block_size) == ("sha1", 20, 64)
    assert stream.hexdigest() == hashlib.sha1(b"abc").hexdigest()
    assert other.digest() == hashlib.sha1(b"ab").digest()
    assert abreast.file_digest(io.BytesIO(DATA), pool.new).digest() == hashlib.sha1(DATA).digest()
    for wrong in ("text", None):
        with pytest.raises(TypeError):
            pool.new(wrong)
    with pytest.raises(ValueError, match="at least one"):
        abreast.Pool()


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_hashes_and_streams_pickle(protocol):
    starts = [abreast.new(name) for name in sorted(abreast.algorithms_available)]
    for start in [*starts, abreast.blake2b(digest_size=20), abreast.Pool("md5", "blake3").new()]:
        length = () if start.digest_size else (9,)
        for piece in (b"a", DATA[:5000]):
            start.update(piece)
            for twin in (pickle.loads(pickle.dumps(start, protocol)), copy.deepcopy(start)):
                expected = start.copy()
                twin.update(b"more")
                expected.update(b"more")
                assert twin.digest(*length) == expected.digest(*length)


def test_an_upload_resumes_in_another_process():
    state = abreast.Pool("sha256").new(b"ab").save()
    code = f"import abreast; h = abreast.Hash('sha256', state={state!r}); h.update(b'c')"
    printed = subprocess.check_output([sys.executable, "-c", f"{code}; print(h.hexdigest())"])
    assert printed.decode().strip() == hashlib.sha256(b"abc").hexdigest()


def test_wrong_and_keyed_states_are_refused():
    state = abreast.md5(b"abc").save()
    with pytest.raises(ValueError, match="damaged"):
        abreast.Hash("md5", state=state[:-1])
    with pytest.raises(ValueError, match="not one of sha1"):
        abreast.Pool("sha1").restore(state)
    with pytest.raises(TypeError, match="key"):
        pickle.dumps(abreast.blake2s(key=b"secret"))


@pytest.mark.parametrize("start", [abreast.sha256, abreast.blake2b, abreast.Pool("md5").new])
def test_an_hmac_does_not_pickle_its_key(start):
    mac = hmac.new(b"secret", b"text", start)
    for each in (mac, mac.copy()):
        with pytest.raises(TypeError, match="key"):
            pickle.dumps(each)
    plain = start()
    plain.update(bytes(plain.block_size))
    assert pickle.loads(pickle.dumps(plain)).digest() == plain.digest()


def test_a_hash_with_a_key_is_copied():
    keyed = abreast.blake2s(b"text", key=b"secret")
    assert copy.copy(keyed).digest() == copy.deepcopy(keyed).digest() == keyed.digest()
