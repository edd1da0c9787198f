"""What a node says on the LAN. Without the discovery secret it names neither the soul nor the device."""

import hmac
import os
import time

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from soulchain.net.address import is_peer_id

DAY_S = 24 * 60 * 60
NONCE_BYTES = 12


def today() -> int:
    """The number of the UTC day, by this machine's clock."""
    return int(time.time() // DAY_S)


def service_type(secret: bytes, day: int) -> str:
    digest = hmac.digest(secret, b"soulchain lan service %d" % day, "sha256")
    return f"_s{digest[:6].hex()}._tcp.local."


def seal(secret: bytes, instance: str, peer_id: str) -> bytes:
    """Seal a peer id for one instance name, so that a copy cannot be announced under any other."""
    nonce = os.urandom(NONCE_BYTES)
    return nonce + _cipher(secret).encrypt(nonce, peer_id.encode(), instance.encode())


def unseal(secret: bytes, instance: str, sealed: bytes) -> str | None:
    """The peer id that a holder of the secret sealed for this instance, or None for anything else."""
    try:
        peer_id = _cipher(secret).decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], instance.encode()).decode()
    except (InvalidTag, ValueError):
        return None
    return peer_id if is_peer_id(peer_id) else None


def _cipher(secret: bytes) -> AESGCM:
    return AESGCM(hmac.digest(secret, b"soulchain lan seal", "sha256"))
