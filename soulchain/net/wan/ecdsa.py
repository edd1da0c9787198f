"""libp2p's fourth type of key (libp2p/specs, "peer-ids"), which the Python library names but cannot read."""

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import load_der_public_key
from libp2p.crypto.keys import KeyType, PublicKey
from libp2p.crypto.serialization import key_type_to_public_key_deserializer


class EcdsaPublicKey(PublicKey):
    def __init__(self, der: bytes) -> None:
        if not isinstance(key := load_der_public_key(der), ec.EllipticCurvePublicKey):
            raise ValueError("it is no ECDSA key")
        self._der, self._key = der, key

    def to_bytes(self) -> bytes:
        return self._der

    def get_type(self) -> KeyType:
        return KeyType.ECDSA

    def verify(self, data: bytes, signature: bytes) -> bool:
        try:
            self._key.verify(signature, data, ec.ECDSA(SHA256()))
        except InvalidSignature:
            return False
        return True


def teach_libp2p() -> None:
    key_type_to_public_key_deserializer.setdefault(KeyType.ECDSA.value, EcdsaPublicKey)
