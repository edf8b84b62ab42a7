"""Hash or verify a tree with a Dask cluster.

The caller and all workers must see the files under the same absolute paths, and have abreast
installed. The caller walks the tree or reads the list; the workers read the files.
"""

import heapq
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from distributed import get_client

from abreast import _native
from abreast._arguments import Path
from abreast._files import FileResult, Verification, file_result

__all__ = ["Listing", "hash_tree", "verify"]

# Opening a file takes about as long as hashing this many bytes.
_FILE_COST = 32 << 10
# A task of this size takes seconds: its overhead is small, and so is its loss with a worker.
_TASK_COST = 4 << 30
# The widest kernels take 32 files, and need more than that to stay full.
_TASK_FILES = 128
# Dask gives a task one core, so one of its threads hashes. The others only wait for slow storage.
_TASK_THREADS = 32
# On a network file system each look-up waits for the server, so this many are made at once.
_LOOK_UP_THREADS = 32

# A file's digests, its size and its lines for a list; or its error.
_Hashed = tuple[list[bytes], int, bytes, OSError | None]


@dataclass(frozen=True, kw_only=True)
class Listing:
    """The checksums of a tree. It is true if every file was hashed."""

    files: list[FileResult]
    """In the command's order, with those that failed."""
    text: bytes
    """What `abreast -r` prints. It lacks the files that failed, so look at `errors`."""

    @property
    def errors(self) -> list[OSError]:
        """Those of the files that failed."""
        return [file.error for file in self.files if file.error]

    def __bool__(self) -> bool:
        return all(self.files)


def hash_tree(algorithm: str, root: Path, *, client: Any = None) -> Listing:
    """Hash every file below `root` on `client`'s cluster, or on the current one."""
    # An unknown name fails here, and not on the workers.
    _native.hash_files(_native.FileSettings(), [algorithm], [], "")
    found = _native.list_tree(os.fsdecode(root))
    readable = [(name, size, (algorithm,)) for name, size, error in found if error is None]
    hashed = iter(_hash_on_cluster(readable, client))
    files, lines = [], []
    for name, _, failure in found:
        digests, size, line, error = next(hashed) if failure is None else ([], 0, b"", failure)
        files.append(file_result(name, [algorithm], digests, size, error))
        lines.append(line)
    return Listing(files=files, text=b"".join(lines))


def verify(list: Path, *, algorithm: str | None = None, client: Any = None) -> Verification:
    """As `abreast.verify`, on `client`'s cluster or on the current one. ETags are refused."""
    listed = _native.List(os.fsdecode(list), [] if algorithm is None else [algorithm])
    entries = listed.files()
    sizes = _sizes([(name, size) for name, size, _ in entries])
    files = [
        (name, size, tuple(algorithms))
        for (name, _, algorithms), size in zip(entries, sizes, strict=True)
    ]
    found = [(digests, size, error) for digests, size, _, error in _hash_on_cluster(files, client)]
    return Verification(**listed.judge(found))


def _sizes(files: Sequence[tuple[str, int | None]]) -> list[int]:
    """The size of each of `files`, given by its name and its size if the list has that."""
    # A future for each file would cost more than a cached look-up does.
    step = len(files) // _LOOK_UP_THREADS + 1
    shares = [files[start : start + step] for start in range(0, len(files), step)]
    with ThreadPoolExecutor(_LOOK_UP_THREADS) as pool:
        found = pool.map(lambda share: [_size(*file) for file in share], shares)
        return [size for share in found for size in share]


def _size(name: str, listed: int | None) -> int:
    if listed is not None:
        return listed
    try:
        return os.stat(name).st_size
    except (OSError, ValueError):
        # The worker reports it.
        return 0


def _share(sizes: Sequence[int], threads: int) -> list[list[int]]:
    """Divide the files' indices into tasks of equal cost, largest file first."""
    total = sum(sizes) + _FILE_COST * len(sizes)
    wanted = max(4 * threads, total // _TASK_COST)
    # With few files, give each thread a task even though its lanes will not be full.
    count = max(min(wanted, len(sizes) // _TASK_FILES), min(threads, len(sizes)))
    tasks: list[list[int]] = [[] for _ in range(count)]
    loads = [(0, task) for task in range(count)]
    for index in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True):
        load, task = loads[0]
        heapq.heapreplace(loads, (load + sizes[index] + _FILE_COST, task))
        tasks[task].append(index)
    return tasks


def _hash_on_cluster(
    files: Sequence[tuple[str, int, tuple[str, ...]]], client: Any
) -> list[_Hashed]:
    """Hash each of `files`, given by its name, size and algorithms."""
    client = client or get_client()
    threads = max(1, sum(client.nthreads().values()))
    tasks = _share([size for _, size, _ in files], threads)
    # Files change, so Dask must not reuse an earlier result.
    futures = [
        client.submit(_Task([(files[i][0], files[i][2]) for i in task], os.getcwd()), pure=False)
        for task in tasks
    ]
    results: dict[int, _Hashed] = {}
    for task, hashed in zip(tasks, client.gather(futures), strict=True):
        results.update(zip(task, hashed, strict=True))
    return [results[index] for index in range(len(files))]


@dataclass(frozen=True, repr=False)
class _Task:
    """A callable, since Dask would search arguments for the names of other tasks."""

    files: list[tuple[str, tuple[str, ...]]]
    base: str
    __name__ = "abreast"

    def __call__(self) -> list[_Hashed]:
        results: dict[tuple[str, tuple[str, ...]], _Hashed] = {}
        settings = _native.FileSettings(threads=_TASK_THREADS, hashing_threads=1)
        for algorithms in {algorithms for _, algorithms in self.files}:
            names = [name for name, wanted in self.files if wanted == algorithms]
            hashed = _native.hash_files(settings, list(algorithms), names, self.base)
            results.update(zip(((name, algorithms) for name in names), hashed, strict=True))
        return [results[file] for file in self.files]
