"""Every key, and what it is allowed to do (SPEC.md, "Keys").

Each use has its own label, so that no key or signature serves two purposes.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.hmac import HMAC
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey

from soulchain_protocol.errors import RecordError
from soulchain_protocol.token import Token

KEY_BYTES = 32
TAG_BYTES = 16
NONCE_BYTES = 12
SEAL_OVERHEAD_BYTES = NONCE_BYTES + 16
SIGNATURE_BYTES = 64
CERTIFICATE_BYTES = KEY_BYTES + SIGNATURE_BYTES
TAGS_REMEMBERED = 1024
SEALS_REMEMBERED = 32

Entropy = Callable[[int], bytes]
"""Returns that many random bytes: `os.urandom`, except in simulations."""


def derive(secret: bytes, label: str, context: bytes = b"") -> bytes:
    return HKDF(SHA256(), KEY_BYTES, salt=b"soulchain 1", info=label.encode() + context).derive(secret)


def keyed_names(key: bytes) -> Callable[[str], bytes]:
    """HMAC-SHA256, cut short. Keying takes longer than hashing a name, so it is done once."""
    keyed = HMAC(key, SHA256())

    def hash_name(name: str) -> bytes:
        hashed = keyed.copy()
        hashed.update(name.encode())
        return hashed.finalize()[:TAG_BYTES]

    return hash_name


class Seal:
    """AES-256-GCM under one key, with a random nonce in front."""

    def __init__(self, key: bytes) -> None:
        self._cipher = AESGCM(key)

    def close(self, plain: bytes, associated: bytes, entropy: Entropy) -> bytes:
        nonce = entropy(NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, plain, associated)

    def open(self, sealed: bytes, associated: bytes) -> bytes:
        try:
            return self._cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], associated)
        except (InvalidTag, ValueError):
            raise RecordError("its seal does not open") from None


class Signer:
    """An Ed25519 key pair: a device's own, or the soul's."""

    def __init__(self, seed: bytes) -> None:
        self.seed = seed
        self._key = SigningKey(seed)
        self.public_key = bytes(self._key.verify_key)

    def sign(self, message: bytes) -> bytes:
        return self._key.sign(message).signature


def is_signed(public_key: bytes, message: bytes, signature: bytes) -> bool:
    try:
        VerifyKey(public_key).verify(message, signature)
    except (BadSignatureError, ValueError):
        return False
    return True


@dataclass(frozen=True)
class Access:
    """Enough to meet a soul's devices and check their records, but not to read or write one."""

    secret: bytes = field(repr=False)
    soul_key: bytes

    @property
    def handshake_key(self) -> bytes:
        return derive(self.secret, "handshake")

    @property
    def discovery_secret(self) -> bytes:
        return derive(self.secret, "discovery")

    def certified_device(self, certificate: bytes) -> bytes | None:
        """The device key in a certificate, if this soul issued it."""
        device_key, signature = certificate[:KEY_BYTES], certificate[KEY_BYTES:]
        is_sound = len(certificate) == CERTIFICATE_BYTES and is_signed(self.soul_key, _claim(device_key), signature)
        return device_key if is_sound else None


class SoulKeys:
    """All that the token gives."""

    def __init__(self, token: Token) -> None:
        self.token_version = token.version
        self._content = derive(token.secret, "content")
        self._soul = Signer(derive(token.secret, "soul"))
        self.access = Access(derive(token.secret, "access"), self._soul.public_key)
        # Parts have one key for the whole soul, so that a moved file can keep them.
        self.parts = Seal(derive(token.secret, "parts"))
        self.broadcasts = Seal(derive(token.secret, "broadcasts"))
        # Not from the token's secret, which a phone does not keep.
        self.requests_key = derive(self._content, "requests")
        self.local_secret = derive(token.secret, "local")  # for what a device keeps to itself
        self.tag = lru_cache(TAGS_REMEMBERED)(keyed_names(derive(token.secret, "naming")))
        """The name by which a path's document is known to those who cannot read it."""
        self.document = lru_cache(SEALS_REMEMBERED)(partial(_document_seal, self._content))
        """The seal of a document's records, by its tag."""

    @property
    def may_predate_format_2(self) -> bool:
        return self.token_version == 1

    def certify(self, device_key: bytes) -> bytes:
        return device_key + self._soul.sign(_claim(device_key))


def _document_seal(content_key: bytes, tag: bytes) -> Seal:
    return Seal(derive(content_key, "document", tag))


def _claim(device_key: bytes) -> bytes:
    return b"soulchain device" + device_key
