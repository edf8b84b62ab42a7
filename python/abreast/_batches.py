"""Lists of messages."""

from collections.abc import Iterable
from typing import Literal, cast, overload

from abreast import _native
from abreast._arguments import Buffer, is_one, one_or_many, releases_buffers, within
from abreast._native import Hash


@overload
def hash_many(
    algorithm: str,
    messages: Iterable[Buffer],
    *,
    prefix: Buffer = b"",
    length: int | None = None,
    hex: Literal[False] = False,
) -> list[bytes]: ...
@overload
def hash_many(
    algorithm: str,
    messages: Iterable[Buffer],
    *,
    prefix: Buffer = b"",
    length: int | None = None,
    hex: Literal[True],
) -> list[str]: ...
@overload
def hash_many(
    algorithm: str,
    messages: Iterable[Buffer],
    *,
    prefix: Buffer = b"",
    length: int | None = None,
    hex: bool,
) -> list[bytes] | list[str]: ...
@releases_buffers
def hash_many(
    algorithm: str,
    messages: Iterable[Buffer],
    *,
    prefix: Buffer = b"",
    length: int | None = None,
    hex: bool = False,
) -> list[bytes] | list[str]:
    """Return the digest of each bytes-like message, in order. With `hex`, they are text.

    `prefix` is hashed before each message, as a salt is. `length` is the bytes of each result: up to
    512 MiB for SHAKE, and for BLAKE2 what hashlib calls `digest_size`.

    A generator may refill and yield one buffer again and again. About 64 MiB of its messages are
    held at a time.
    """
    if length is not None:
        length = within("length", length, 1, 2**31 - 1)
    return _native.hash_many(algorithm, None, messages, prefix, length, bool(hex))


@releases_buffers
def update_many(hashes: Iterable[Hash], pieces: Iterable[Buffer]) -> None:
    """Append one piece to each hash, side by side in lanes.

    The hashes may be of different algorithms. A call that fails or is interrupted changes none.
    Raises `ValueError` if a hash is given twice, or another thread is updating it.
    """
    _native.update_many(list(hashes), pieces)


@overload
def hmac_many(
    algorithm: str,
    key: Buffer | Iterable[Buffer],
    messages: Iterable[Buffer],
    *,
    hex: Literal[False] = False,
) -> list[bytes]: ...
@overload
def hmac_many(
    algorithm: str,
    key: Buffer | Iterable[Buffer],
    messages: Iterable[Buffer],
    *,
    hex: Literal[True],
) -> list[str]: ...
@overload
def hmac_many(
    algorithm: str, key: Buffer | Iterable[Buffer], messages: Iterable[Buffer], *, hex: bool
) -> list[bytes] | list[str]: ...
@releases_buffers
def hmac_many(
    algorithm: str, key: Buffer | Iterable[Buffer], messages: Iterable[Buffer], *, hex: bool = False
) -> list[bytes] | list[str]:
    """Return the HMAC of each message, with one key for all or a list of a key each.

    With `hex`, they are text. Compare tags with `hmac.compare_digest`.
    """
    return _native.hash_many(algorithm, one_or_many(key), messages, b"", None, bool(hex))


@releases_buffers
def pbkdf2_many(
    algorithm: str,
    passwords: Iterable[Buffer],
    salts: Buffer | Iterable[Buffer],
    iterations: int,
    length: int,
) -> list[bytes]:
    """Derive `length` bytes from each password, with a salt each or one for all."""
    iterations = within("iterations", iterations, 1, 2**32 - 1)
    length = within("length", length, 1, 2**31 - 1)
    return _native.pbkdf2_many(algorithm, passwords, one_or_many(salts), iterations, length)


@releases_buffers
def merkle_root(algorithm: str, leaves: Buffer | Iterable[Buffer]) -> bytes:
    """Return the root of the binary tree over `leaves`: digests in a list, or back to back.

    A parent is the hash of its two children joined. The leaves are filled up to a power of two with
    all-zero ones, as in BitTorrent v2 and SSZ. So a root identifies them only with their number.
    """
    if is_one(leaves):
        return _native.merkle_root(algorithm, cast(Buffer, leaves))
    size, joined = _native.digest_len(algorithm), bytearray()
    for index, leaf in enumerate(cast(Iterable[Buffer], leaves)):
        # Each leaf is copied at once, since a generator may refill one buffer.
        joined += memoryview(leaf)
        if (found := len(joined) - index * size) != size:
            raise ValueError(f"leaf {index} has {found} bytes; leaves are digests of {size}")
    return _native.merkle_root(algorithm, joined)


@releases_buffers
def merkle_tree_hash(algorithm: str, entries: Iterable[Buffer]) -> bytes:
    """Return the Merkle tree hash of RFC 6962 over any number of entries of any lengths.

    This is the tree of Certificate Transparency and other logs. A leaf is the hash of a zero byte
    and its entry, and a parent that of a one byte and its children. Only digests are held.
    """
    return _native.merkle_tree_hash(algorithm, entries)
