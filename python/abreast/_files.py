"""Files and checksum lists."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field

from abreast import _native
from abreast._arguments import Path, Progress, thread_count, within


@dataclass(frozen=True, kw_only=True, slots=True)
class FileResult:
    """A file's digest, or why it has none. It is true if it has one."""

    path: str
    digest: bytes | None
    """That of the first algorithm, or `None` if there is an error."""
    size: int
    """The bytes that were hashed."""
    error: OSError | None
    digests: dict[str, bytes] = field(default_factory=dict, compare=False, repr=False)
    """Each algorithm's digest, by the name that the call gave it. Empty if there is an error."""

    def __bool__(self) -> bool:
        return self.error is None

    def hexdigest(self, algorithm: str | None = None) -> str:
        """Return the digest of that algorithm or of the first in hex, or raise the file's error."""
        if self.digest is None:
            raise self.error or OSError(self.path)
        if algorithm is None:
            return self.digest.hex()
        if algorithm not in self.digests:
            raise KeyError(f"the call named {', '.join(self.digests)}, and not {algorithm}")
        return self.digests[algorithm].hex()


@dataclass(frozen=True, kw_only=True)
class Verification:
    """The outcome of checking a list. It is true if the list passed."""

    passed: bool
    """At least one file was verified, and nothing failed."""
    matched: list[str]
    changed: list[str]
    errors: list[OSError]
    """The files that are missing or unreadable, by their `filename`."""
    damaged_lines: list[tuple[int, str]]
    """The number and the fault of each line that looks like an entry but is none."""
    is_signed: bool
    """The list has a PGP or signify signature, which was not checked."""
    notes: list[str]
    """All that the command would say besides the files' results, such as names that were respelled."""

    def __bool__(self) -> bool:
        return self.passed


def as_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def part_len(part_size: int | None) -> int | None:
    return None if part_size is None else within("part_size", part_size, 1, 2**63)


def settings(
    progress: Progress | None,
    threads: int | None,
    direct: bool = False,
    exclude: str | Iterable[str] = (),
    encoding: str | None = None,
    strip_prefix: Path = "",
) -> _native.FileSettings:
    return _native.FileSettings(
        progress,
        thread_count(threads),
        bool(direct),
        as_list(exclude),
        encoding,
        os.fsdecode(strip_prefix),
    )


def hash_files(
    algorithm: str | Iterable[str],
    paths: Iterable[Path],
    *,
    progress: Progress | None = None,
    threads: int | None = None,
    direct: bool = False,
) -> list[FileResult]:
    """Hash files in lanes, on all cores unless `threads` is set, and return results in order.

    With a list of algorithms, each file is still read once. Besides the hashes there are `crc32`,
    `crc32c`, `crc64nvme`, `xxh64`, `xxh3` and `xxh128`, which guard only against accidents, and
    BLAKE2b with any whole number of bytes, named by its bits as in `blake2b-256`.

    A file that fails has an `error`, and the others are still hashed. `progress(done, total)` gets
    bytes, on the calling thread, ten times a second and at the end; `total` is `None` until it is
    known. An exception from it stops the work.

    With `direct`, files are read from the medium and not from the page cache, as a check straight
    after a copy must. A file for which the system cannot do that fails.
    """
    if isinstance(paths, str | bytes | os.PathLike):
        raise TypeError("a list of paths is required; put a single one in a list")
    algorithms = as_list(algorithm)
    if not algorithms:
        raise ValueError("at least one algorithm is required")
    names = [os.fsdecode(path) for path in paths]
    files = _native.hash_files(settings(progress, threads, direct), algorithms, names, "")
    return [
        file_result(name, algorithms, digests, size, error)
        for name, (digests, size, _, error) in zip(names, files, strict=True)
    ]


def file_result(
    path: str, algorithms: list[str], digests: list[bytes], size: int, error: OSError | None
) -> FileResult:
    """A file has a digest for each algorithm, or else none."""
    first, by_name = digests[0] if digests else None, dict(zip(algorithms, digests, strict=False))
    return FileResult(path=path, digest=first, size=size, error=error, digests=by_name)


def verify(
    list: Path,
    *,
    algorithm: str | None = None,
    part_size: int | None = None,
    recursive: bool = False,
    exclude: str | Iterable[str] = (),
    encoding: str | None = None,
    strip_prefix: Path = "",
    progress: Progress | None = None,
    threads: int | None = None,
    direct: bool = False,
) -> Verification:
    """Check the files that a checksum list names, as `abreast -c` does.

    Names are relative to the working folder. `strip_prefix` is taken off their start, and `encoding`
    is the list's label in the WHATWG standard, such as `windows-1252`. Raises `OSError` if the list
    cannot be read, and `ValueError` if it has no entry.

    `part_size` is that of the list's ETags, if it is an unusual one.

    With `recursive`, `list` is a folder. All lists and sidecars below it are checked, each where it
    lies, but for those that match a glob in `exclude`. A list that cannot be read or has no entry is
    then among the `errors`, and so is a folder without lists.

    The other arguments are as in `hash_files`.
    """
    if (exclude := as_list(exclude)) and not recursive:
        raise ValueError("exclude needs recursive=True")
    how = settings(progress, threads, direct, exclude, encoding, strip_prefix)
    algorithms = [] if algorithm is None else [algorithm]
    return Verification(
        **_native.verify(how, os.fsdecode(list), algorithms, part_len(part_size), bool(recursive))
    )


def s3_etag(
    path: Path, part_size: int = 8 << 20, *, algorithm: str = "md5", threshold: int | None = None
) -> str:
    """Return the ETag, without quotes, that S3 gives this file when it is uploaded in such parts.

    With another `algorithm`, return S3's composite checksum instead: `crc32` (boto3's default),
    `crc32c`, `sha1`, `sha256`, `sha512`, `xxh64`, `xxh3` or `xxh128`. S3 has `crc64nvme` only of the
    whole object, and so that is returned.

    A file below `threshold` bytes, by default the part size, is uploaded whole; AWS's tools have
    8 MiB.
    """
    part_size = within("part_size", part_size, 1, 2**63)
    threshold = part_size if threshold is None else within("threshold", threshold, 1, 2**63)
    return _native.s3_etag(os.fsdecode(path), part_size, threshold, algorithm)
