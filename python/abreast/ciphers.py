"""AES, Serpent, FOX128 and SNOW 2.0, as primitives.

None of these modes authenticates: an attacker can change a message unnoticed. To protect data, use
AES-GCM from another library. Nothing here has been audited. Never use an IV twice with one key.

IVs have 16 bytes. A wrong length raises `ValueError`. Every call returns new `bytes`.
"""

from collections.abc import Iterable

from abreast import _native
from abreast._arguments import Buffer, releases_buffers, within

__all__ = [
    "Aes",
    "BlockCipher",
    "Fox128",
    "Serpent",
    "Snow2",
    "encrypt_cbc_many",
    "snow2_apply_many",
]


class BlockCipher:
    """The modes that `Aes`, `Serpent` and `Fox128` share. ECB and CBC take whole 16-byte blocks."""

    _cipher: _native.Cipher

    def __init__(self) -> None:
        raise TypeError("use Aes, Serpent or Fox128")

    def encrypt_ecb(self, data: Buffer) -> bytes:
        """Encrypt each block on its own."""
        try:
            return self._cipher.blocks(None, data, False)
        finally:
            del data  # See `releases_buffers`.

    def decrypt_ecb(self, data: Buffer) -> bytes:
        """Decrypt each block on its own."""
        try:
            return self._cipher.blocks(None, data, True)
        finally:
            del data

    def encrypt_cbc(self, iv: Buffer, data: Buffer) -> bytes:
        """Encrypt in CBC mode, without padding. The IV must be unpredictable."""
        try:
            return self._cipher.blocks(_required(iv), data, False)
        finally:
            del data

    def decrypt_cbc(self, iv: Buffer, data: Buffer) -> bytes:
        """Decrypt in CBC mode."""
        try:
            return self._cipher.blocks(_required(iv), data, True)
        finally:
            del data

    def ctr(self, iv: Buffer, data: Buffer, *, position: int = 0) -> bytes:
        """Encrypt or decrypt in CTR mode, starting `position` bytes into the stream.

        The IV is the first block of a 128-bit big-endian counter.
        """
        try:
            return self._cipher.ctr(iv, data, within("position", position, 0, 2**64 - 1))
        finally:
            del data


def _required(iv: Buffer | None) -> Buffer:
    if iv is None:
        raise TypeError("CBC needs an IV of 16 bytes, not None")
    return iv


class Aes(BlockCipher):
    """AES, with a key of 16, 24 or 32 bytes."""

    def __init__(self, key: Buffer) -> None:
        self._cipher = _native.Cipher("aes", key, 0)


class Serpent(BlockCipher):
    """Serpent in NESSIE's byte order, with a key of 16, 24 or 32 bytes."""

    def __init__(self, key: Buffer) -> None:
        self._cipher = _native.Cipher("serpent", key, 0)


class Fox128(BlockCipher):
    """FOX128, with a key of 0 to 32 bytes and 12 to 255 rounds."""

    def __init__(self, key: Buffer, *, rounds: int = 16) -> None:
        self._cipher = _native.Cipher("fox128", key, within("rounds", rounds, 12, 255))


class Snow2:
    """A SNOW 2.0 keystream, from a key of 16 or 32 bytes."""

    def __init__(self, key: Buffer, iv: Buffer) -> None:
        self._stream = _native.Snow2(key, iv)

    def apply(self, data: Buffer) -> bytes:
        """Encrypt or decrypt with the stream's next bytes.

        An interrupted call loses the stream's place, and later ones raise `RuntimeError`.
        """
        try:
            return self._stream.apply(data)
        finally:
            del data


@releases_buffers
def encrypt_cbc_many(
    ciphers: BlockCipher | Iterable[BlockCipher], ivs: Iterable[Buffer], messages: Iterable[Buffer]
) -> list[bytes]:
    """Encrypt messages in CBC mode side by side, with an IV each, and one cipher or one each."""
    if isinstance(ciphers, BlockCipher):
        return _native.encrypt_cbc_many(ciphers._cipher, ivs, messages)
    each = list(ciphers)
    if not all(isinstance(cipher, BlockCipher) for cipher in each):
        raise TypeError("ciphers must be Aes, Serpent or Fox128 objects")
    return _native.encrypt_cbc_many([cipher._cipher for cipher in each], ivs, messages)


@releases_buffers
def snow2_apply_many(streams: Iterable[Snow2], messages: Iterable[Buffer]) -> list[bytes]:
    """Do `Snow2.apply` for different streams side by side, with a message each."""
    streams = list(streams)
    if not all(isinstance(stream, Snow2) for stream in streams):
        raise TypeError("streams must be Snow2 objects")
    return _native.snow2_many([stream._stream for stream in streams], messages)
