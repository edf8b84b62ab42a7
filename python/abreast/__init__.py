"""Standard hashes at several times the usual speed, many messages side by side in SIMD lanes.

The gain comes from batches: `hash_many`, `hash_column` and `hash_files`. One message is about as
fast as with `hashlib`. MD5 and SHA-1 are broken, and RIPEMD-128 is too short to resist collisions.
"""

import os
from _thread import RLock

from abreast import _native
from abreast._native import (
    Hash,
    MerkleTree,
    Pool,
    Stream,
    new,
    verify_consistency,
    verify_inclusion,
)

__version__: str = _native.VERSION

__all__ = [
    "Coverage",
    "FileResult",
    "Finding",
    "Hash",
    "MerkleTree",
    "Pool",
    "Report",
    "Stream",
    "Verification",
    "algorithms_available",
    "algorithms_guaranteed",
    "audit",
    "compare",
    "file_digest",
    "hash_column",
    "hash_files",
    "hash_many",
    "hash_rows",
    "hmac_many",
    "make_bag",
    "merkle_root",
    "merkle_tree_hash",
    "new",
    "pbkdf2_hmac",
    "pbkdf2_many",
    "refresh",
    "s3_etag",
    "tree_digest",
    "update_many",
    "uuid5_column",
    "validate_bag",
    "verify",
    "verify_consistency",
    "verify_inclusion",
]

# There is a constructor, such as `sha256`, for each algorithm in the Rust library's table.
_constructors = _native.constructors()
globals().update(_constructors)
__all__.extend(_constructors)

algorithms_available: frozenset[str] = frozenset(_constructors)
algorithms_guaranteed: frozenset[str] = algorithms_available

# These modules need `typing` and `dataclasses`, which take several times as long to import as all
# of the above. So each is imported when one of its names is first used.
_MODULES = {
    "_batches": "hash_many hmac_many merkle_root merkle_tree_hash pbkdf2_many update_many",
    "_columns": "hash_column uuid5_column",
    "_files": "FileResult Verification hash_files s3_etag verify",
    "_folders": "Coverage Finding Report audit compare make_bag refresh tree_digest validate_bag",
    "_hashlib": "file_digest pbkdf2_hmac",
    "_rows": "hash_rows",
}

# If one thread forked while another was in such an import, the child would inherit the module's
# import lock, held by a thread that it does not have. So a fork waits until the import has ended.
_importing = RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_importing.acquire,
        after_in_parent=_importing.release,
        after_in_child=_importing.release,
    )

TYPE_CHECKING = False
if TYPE_CHECKING:
    from abreast._batches import (
        hash_many,
        hmac_many,
        merkle_root,
        merkle_tree_hash,
        pbkdf2_many,
        update_many,
    )
    from abreast._columns import hash_column, uuid5_column
    from abreast._files import FileResult, Verification, hash_files, s3_etag, verify
    from abreast._folders import (
        Coverage,
        Finding,
        Report,
        audit,
        compare,
        make_bag,
        refresh,
        tree_digest,
        validate_bag,
    )
    from abreast._hashlib import file_digest, pbkdf2_hmac
    from abreast._rows import hash_rows

    md5: _native.PlainConstructor
    ripemd128: _native.PlainConstructor
    ripemd160: _native.PlainConstructor
    sha1: _native.PlainConstructor
    sha224: _native.PlainConstructor
    sha256: _native.PlainConstructor
    sha384: _native.PlainConstructor
    sha512: _native.PlainConstructor
    sha512_224: _native.PlainConstructor
    sha512_256: _native.PlainConstructor
    whirlpool: _native.PlainConstructor
    sha3_224: _native.PlainConstructor
    sha3_256: _native.PlainConstructor
    sha3_384: _native.PlainConstructor
    sha3_512: _native.PlainConstructor
    keccak256: _native.PlainConstructor
    shake_128: _native.PlainConstructor
    shake_256: _native.PlainConstructor
    blake3: _native.PlainConstructor
    blake2b: _native.Constructor
    blake2s: _native.Constructor

else:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names.split():
                with _importing:
                    globals()[name] = getattr(
                        __import__(f"abreast.{module}", fromlist=[name]), name
                    )
                return globals()[name]
        raise AttributeError(f"module 'abreast' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
