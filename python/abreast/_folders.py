"""Jobs on whole folders.

`progress`, `threads` and `direct` are as in `hash_files`, and `exclude`, `encoding` and
`strip_prefix` as in `verify`. A job that cannot be done raises `OSError`, or `ValueError` if the
fault is in a list's content or in an argument.
"""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from abreast import _native
from abreast._arguments import Path, Progress
from abreast._files import as_list, part_len, settings


@dataclass(frozen=True, kw_only=True, slots=True)
class Finding:
    """A file that is not as listed."""

    path: str
    status: str
    """`changed`, `corrupt`, `missing`, `moved`, `new`, `unreadable`, or in a bag `invalid`."""
    expected: dict[str, str]
    """The listed digests in hex, by algorithm. ETags are as S3 writes them."""
    found: dict[str, str]
    """The digests that the file has, if it was read."""
    moved_from: str | None
    detail: str | None
    """More about what is wrong, for people to read."""


@dataclass(frozen=True, slots=True)
class Coverage:
    """How much of its folder a refresh has verified."""

    read_files: int
    read_bytes: int
    trusted_files: int
    """Those that were taken to be unchanged, because their size and time are."""
    trusted_bytes: int
    oldest_verification: timedelta | None
    """How long ago the file was verified that has waited longest. `None` if an entry has no date."""


@dataclass(frozen=True, kw_only=True)
class Report:
    """How a folder differs from a list, or from another folder. It is true if the job passed."""

    passed: bool
    findings: list[Finding]
    """In the order of their paths."""
    unchanged: int
    """The number of files that are as listed."""
    kept: list[str]
    """Changed or missing files whose entries `refresh` left as they were, since it may be damage."""
    outside: int
    """The number of listed files that lie outside the folder, and were not looked at."""
    damaged_lines: list[tuple[int, str]]
    """The number and the fault of each line that looks like an entry but is none."""
    coverage: Coverage | None
    """Only a refresh has this."""
    is_ambiguous: bool
    """The list's names fit both the folder and the working folder, which fails an audit."""
    is_signed: bool
    """The list has a PGP or signify signature, which was not checked."""
    notes: list[str]
    """All that the command would say besides the files' results, such as names that were respelled."""

    def __bool__(self) -> bool:
        return self.passed


def _report(fields: dict[str, Any]) -> Report:
    findings = [Finding(**one) for one in fields.pop("findings")]
    if fields["coverage"]:
        (read, read_bytes, trusted, trusted_bytes), seconds = fields["coverage"]
        age = None if seconds is None else timedelta(seconds=seconds)
        fields["coverage"] = Coverage(read, read_bytes, trusted, trusted_bytes, age)
    return Report(findings=findings, **fields)


def audit(
    list: Path,
    folder: Path,
    *,
    algorithm: str | Iterable[str] = (),
    part_size: int | None = None,
    exclude: str | Iterable[str] = (),
    encoding: str | None = None,
    strip_prefix: Path = "",
    progress: Progress | None = None,
    threads: int | None = None,
    direct: bool = False,
) -> Report:
    """Compare the files below `folder` with a list, as `abreast --audit` does.

    It passes if every listed file is there unchanged, and there is no other. `algorithm` limits
    those of the list that are used. The other keywords are as in `verify`.
    """
    how = settings(progress, threads, direct, exclude, encoding, strip_prefix)
    return _report(
        _native.audit(
            how, os.fsdecode(list), os.fsdecode(folder), as_list(algorithm), part_len(part_size)
        )
    )


def compare(
    original: Path,
    copy: Path,
    *,
    algorithm: str | Iterable[str] = "sha256",
    exclude: str | Iterable[str] = (),
    progress: Progress | None = None,
    threads: int | None = None,
    direct: bool = False,
) -> Report:
    """Read two folders at once, and report as an `audit` of `copy` with a list of `original` would."""
    how = settings(progress, threads, direct, exclude)
    return _report(
        _native.compare(how, os.fsdecode(original), os.fsdecode(copy), as_list(algorithm))
    )


def refresh(
    list: Path,
    folder: Path,
    *,
    algorithm: str | Iterable[str] = (),
    full: bool = False,
    scrub: str | None = None,
    accept: Path | Iterable[Path] = (),
    force: bool = False,
    prune: timedelta | None = None,
    dry_run: bool = False,
    exclude: str | Iterable[str] = (),
    progress: Progress | None = None,
    threads: int | None = None,
    direct: bool = False,
) -> Report:
    """Bring a list up to date with `folder`, or create it, as `abreast --refresh` does.

    It reads the files that are new or have another size or time. With `full` it reads all, and with
    `scrub` also those that were verified longest ago, up to `"10%"`, `"500GB"` or `"2h"`. Evident
    edits, moves, new files and deletions go into the list, and are findings. A new list has SHA-256
    unless `algorithm` says otherwise.

    It fails for a file that is corrupt, unreadable or `kept`, and so does every later refresh, until
    the file is restored or its `path` is in `accept`. `force` accepts all that is `kept`, and goes on
    where the call would raise because the folder seems to be the wrong one.

    Replaced digests stay in the list as history; `prune` drops those that are at least that old.
    With `dry_run` nothing is saved. No error or interruption loses an entry.
    """
    if full and scrub is not None:
        raise ValueError("full reads every file, so it cannot be used with scrub")
    paths = [accept] if isinstance(accept, str | bytes | os.PathLike) else accept
    what = {
        "algorithms": as_list(algorithm),
        "full": bool(full),
        "scrub": scrub,
        "accept": [os.fsdecode(path) for path in paths],
        "force": bool(force),
        "prune": prune,
        "dry_run": bool(dry_run),
    }
    how = settings(progress, threads, direct, exclude)
    return _report(_native.refresh(how, os.fsdecode(list), os.fsdecode(folder), what))


def tree_digest(
    folder: Path,
    *,
    exclude: str | Iterable[str] = (),
    progress: Progress | None = None,
    threads: int | None = None,
    direct: bool = False,
) -> bytes:
    """Return one SHA-256 digest of the names and contents of all files below `folder`.

    In hex it is in-toto's `dirHash`, and in base64 Go's `h1:` hash. It raises if anything there
    cannot be read, is no file, or has a line feed in its name.
    """
    return _native.tree_digest(settings(progress, threads, direct, exclude), os.fsdecode(folder))


def make_bag(
    folder: Path,
    *,
    algorithm: str | Iterable[str] = "sha512",
    progress: Progress | None = None,
    threads: int | None = None,
) -> None:
    """Turn `folder` into a BagIt 1.0 bag: its content moves into `data`, and manifests appear.

    No error or kill loses a file, and the same call finishes an interrupted one. It raises if the
    folder is a bag already, has something that cannot be payload, or changes meanwhile. It warns of
    each name that `bagit.py` will reject.
    """
    name = os.fsdecode(folder)
    report = _report(_native.make_bag(settings(progress, threads), name, as_list(algorithm)))
    for note in report.notes:
        warnings.warn(note, stacklevel=2)
    if not report:
        raise ValueError(f"{name!r} is now a bag, but no valid one; validate_bag says why")


def validate_bag(
    folder: Path,
    *,
    progress: Progress | None = None,
    threads: int | None = None,
    direct: bool = False,
) -> Report:
    """Check that the BagIt bag in `folder` is complete and valid. Paths are those within the bag."""
    return _report(_native.validate_bag(settings(progress, threads, direct), os.fsdecode(folder)))
