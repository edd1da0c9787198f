"""A certificate authority that can vouch for one host name, so trusting it gives this node no power over other sites.

The leaves meet Apple's rules for TLS servers, which are the strictest: the name in subjectAltName, the serverAuth
purpose, SHA-2, and a short life.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from ipaddress import ip_network

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

AUTHORITY_LIFE = timedelta(days=20 * 365)
LEAF_LIFE = timedelta(days=90)
CLOCK_SKEW_MAX = timedelta(days=2)
COMMON_NAME_CHARACTERS_MAX = 64

_USAGES = (
    "digital_signature", "content_commitment", "key_encipherment", "data_encipherment", "key_agreement",
    "key_cert_sign", "crl_sign", "encipher_only", "decipher_only",
)  # fmt: skip


@dataclass(frozen=True)
class Authority:
    certificate_der: bytes
    key_scalar: bytes

    @classmethod
    def create(cls, host: str, now: datetime) -> "Authority":
        key, name = ec.generate_private_key(ec.SECP256R1()), _name(f"soulchain for {host}")
        # A kind of name that is not listed would be unconstrained. Nothing exists under "invalid" (RFC 6761).
        constraints = x509.NameConstraints(
            [x509.DNSName(host), x509.RFC822Name("invalid"), x509.UniformResourceIdentifier("invalid")],
            [x509.IPAddress(ip_network("0.0.0.0/0")), x509.IPAddress(ip_network("::/0"))],
        )
        certificate = (
            _draft(name, name, key, now, AUTHORITY_LIFE)
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .add_extension(_usage("key_cert_sign", "crl_sign"), critical=True)
            .add_extension(constraints, critical=True)
            .sign(key, hashes.SHA256())
        )
        return cls(
            certificate.public_bytes(serialization.Encoding.DER), key.private_numbers().private_value.to_bytes(32)
        )

    @property
    def pem(self) -> bytes:
        return self._certificate.public_bytes(serialization.Encoding.PEM)

    @property
    def fingerprint(self) -> str:
        return self._certificate.fingerprint(hashes.SHA256()).hex(" ").upper()

    def issue(self, names: list[x509.GeneralName], now: datetime, password: bytes) -> bytes:
        """A new leaf in PEM: its chain, and its key under this password."""
        own_key = ec.derive_private_key(int.from_bytes(self.key_scalar), ec.SECP256R1())
        key = ec.generate_private_key(ec.SECP256R1())
        leaf = (
            _draft(_name("soulchain node"), self._certificate.subject, key, now, LEAF_LIFE)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(_usage("digital_signature"), critical=True)
            .add_extension(x509.SubjectAlternativeName(names), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(own_key.public_key()), critical=False)
            .sign(own_key, hashes.SHA256())
        )
        pem, encryption = serialization.Encoding.PEM, serialization.BestAvailableEncryption(password)
        return leaf.public_bytes(pem) + self.pem + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, encryption)

    @property
    def _certificate(self) -> x509.Certificate:
        return x509.load_der_x509_certificate(self.certificate_der)


def _draft(
    subject: x509.Name, issuer: x509.Name, key: ec.EllipticCurvePrivateKey, now: datetime, life: timedelta
) -> x509.CertificateBuilder:
    return (
        x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - CLOCK_SKEW_MAX)
        .not_valid_after(now + life)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text[:COMMON_NAME_CHARACTERS_MAX])])


def _usage(*allowed: str) -> x509.KeyUsage:
    return x509.KeyUsage(**{usage: usage in allowed for usage in _USAGES})
