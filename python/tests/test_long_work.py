import signal
import subprocess
import sys
import threading
import time

import pytest

import abreast

SETUP = """
import abreast, mmap, signal
# A shell's background jobs ignore the signal.
signal.signal(signal.SIGINT, signal.default_int_handler)
# This takes no memory.
zeros = mmap.mmap(-1, 1 << 34, mmap.MAP_PRIVATE, mmap.PROT_READ)
print(flush=True)
"""

# Each would run for many seconds, and most for far longer.
ON_MEMORY = [
    "abreast.whirlpool(view())",
    "abreast.whirlpool().update(view())",
    "abreast.hash_many('whirlpool', [view()])",
    "abreast.hash_many('whirlpool', [view(60_000)] * 10**7)",
    "abreast.hash_many('whirlpool', (view() for _ in range(100)))",
    "abreast.hmac_many('whirlpool', b'key', [view(), view()])",
    "abreast.hmac_many('whirlpool', view(), [b''])",
    "abreast.pbkdf2_many('sha512', [view(8)], view(8), 2**32 - 1, 64)",
    "abreast.pbkdf2_many('whirlpool', [view(8)] * 99, b'salt', 2**32 - 1, 64)",
    "abreast.pbkdf2_many('sha1', [view(8)], b'salt', 1000, 2**28)",
    "abreast.hash_many('whirlpool', [b''], prefix=view())",
    "abreast.hash_many('shake256', [view()], length=999)",
    "abreast.update_many([abreast.whirlpool(), abreast.md5()], [view(), view()])",
    "abreast.merkle_tree_hash('whirlpool', [view(60_000)] * 10**7)",
    "abreast.merkle_root('whirlpool', view())",
    "slow_cipher.encrypt_cbc(bytes(16), view(1 << 30))",
    "slow_cipher.ctr(bytes(16), view(1 << 32))",
    "ciphers.encrypt_cbc_many(slow_cipher, [view(16)], [view(1 << 27)])",
    "abreast.hash_column('whirlpool', np.frombuffer(zeros, 'u1').reshape(2, -1))",
    "abreast.hash_column('whirlpool', np.frombuffer(zeros, 'i8', 1 << 28), key=b'k')",
    "abreast.hash_column('whirlpool', arrow_column(16, 1 << 30))",
    "abreast.hash_column('whirlpool', arrow_column(16, 1 << 30), threads=3)",
    "abreast.hash_column('whirlpool', pa.array([b'']), prefix=view())",
    "abreast.hash_rows('whirlpool', pa.table({'column': np.frombuffer(zeros, 'i8', 10**7)}), separator='', null='', key=b'k', prefix=view(1 << 20))",
    "abreast.hash_column('whirlpool', pa.DictionaryArray.from_arrays([0] * 10**5, arrow_column(1, 1 << 22)))",
]
ON_FILES = [
    "abreast.hash_files('md5', ['/dev/zero'])",
    "abreast.hash_files('md5', ['/dev/zero'] * 10**5)",
    "abreast.verify('list')",
    "abreast.s3_etag('sparse')",
    "abreast.audit('list', '.')",
    "abreast.refresh('new', '.')",
    "abreast.tree_digest('.')",
    "abreast.make_bag('.')",
]
STOP_AND_LOOK = """
import os, sys, time
from abreast import ciphers
if "column" in sys.argv[1]:
    import numpy as np, pyarrow as pa
    abreast.hash_column("md5", pa.array([b""]))

def view(size=None):
    return memoryview(zeros)[:size]

def arrow_column(count, size):
    return pa.Array.from_buffers(pa.binary(size), count, [None, pa.py_buffer(zeros)])

slow_cipher = ciphers.Fox128(b"", rounds=255)
with open("sparse", "wb") as file:
    file.truncate(1 << 38)
with open("list", "w") as file:
    file.write(f"MD5 (sparse) = {'0' * 32}")
call = eval("lambda: " + sys.argv[1])
threads = os.listdir("/proc/self/task")
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.5)
start = time.process_time()
try:
    with zeros:
        call()
    sys.exit("the call ended by itself")
except KeyboardInterrupt:
    # Unlike time on the clock, CPU time does not grow on a loaded machine.
    stopped = time.process_time()
    assert stopped - start < 3
    time.sleep(0.2)
    assert time.process_time() - stopped < 0.05
    assert len(os.listdir("/proc/self/task")) <= len(threads)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
@pytest.mark.parametrize("call", ON_MEMORY + ON_FILES)
def test_an_interrupted_call_leaves_no_work_and_holds_no_buffer(call, tmp_path):
    command = [sys.executable, "-c", SETUP + STOP_AND_LOOK, call]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=60)


@pytest.mark.parametrize("call", ["stream.apply(zeros)", "snow2_apply_many([stream], [zeros])"])
def test_an_interrupted_stream_never_goes_on_from_a_wrong_place(call):
    script = SETUP + (
        "from abreast.ciphers import Snow2, snow2_apply_many\n"
        "stream, fresh = Snow2(bytes(16), bytes(16)), Snow2(bytes(16), bytes(16))\n"
        "signal.signal(signal.SIGALRM, signal.default_int_handler)\n"
        "signal.setitimer(signal.ITIMER_REAL, 0.05)\n"
        f"try: {call}\n"
        "except KeyboardInterrupt: print(stream.apply(bytes(9)) == fresh.apply(bytes(9)))"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, timeout=60, check=False
    )
    assert b"True" in ran.stdout or b"RuntimeError: the stream lost its place" in ran.stderr


@pytest.mark.parametrize(
    "call",
    [
        "abreast.whirlpool(zeros)",
        "import os; abreast.hash_files('md5', [f'/dev/fd/{os.pipe()[0]}'])",
        "import abreast.__main__, sys; sys.argv[1:] = ['/dev/zero']; abreast.__main__.main()",
    ],
)
def test_ctrl_c(call):
    script = SETUP + call
    with subprocess.Popen(
        [sys.executable, "-c", script],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as child:
        try:
            child.stdout.readline()
            time.sleep(0.3)
            child.send_signal(signal.SIGINT)
            assert child.wait(20) == -signal.SIGINT
        finally:
            child.kill()


def test_other_threads_run_meanwhile():
    messages, steps = [bytes(1 << 20)] * 8, []

    def work():
        for _ in range(50):
            abreast.hash_many("whirlpool", messages)
        steps.append("worker")

    # With this interval, only a thread that lets go of the GIL itself is ever interrupted.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker = threading.Thread(target=work)
        worker.start()
        steps.append("caller")
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert steps == ["caller", "worker"]


def test_a_signal_handler_that_uses_a_busy_hash_gets_an_error():
    script = SETUP + (
        "busy = abreast.whirlpool();"
        "signal.signal(signal.SIGALRM, lambda *_: busy.digest());"
        "signal.setitimer(signal.ITIMER_REAL, 0.05);"
        "busy.update(zeros)"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, timeout=20, check=False
    )
    assert b"RuntimeError: the object is in use" in ran.stderr


FORK_DURING_FIRST_BATCHES = """
import abreast, os, signal, sys, threading, time
def batches():
    for name in ["md5", "sha1", "sha256", "sha512", "ripemd160", "whirlpool"]:
        abreast.hash_many(name, [bytes(4096)] * 64)
threading.Thread(target=batches).start()
time.sleep(0.001)
if os.fork() == 0:
    signal.alarm(20)
    batches()
    os._exit(0)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


def test_a_fork_while_kernels_are_timed_does_not_hang():
    for _ in range(10):
        subprocess.run([sys.executable, "-c", FORK_DURING_FIRST_BATCHES], check=True)
