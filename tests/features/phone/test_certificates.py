import os
import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization

from soulchain.base.errors import UserError
from soulchain.features.phone.authority import LEAF_LIFE, Authority
from soulchain.features.phone.site import Site
from soulchain.features.phone.tls import IssuedLeaf, OwnCertificate

HOST, NOW = "soul-1234.local", datetime.now(UTC)
AUTHORITY = Authority.create(HOST, NOW)


def leaf_seen(context, name=HOST):
    """The leaf, if OpenSSL at its strictest accepts it for this name."""
    trusting = ssl.create_default_context(cadata=AUTHORITY.certificate_der)
    trusting.verify_flags |= ssl.VERIFY_X509_STRICT
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    client, server = trusting.wrap_bio(down, up, server_hostname=name), context.wrap_bio(up, down, server_side=True)
    for side in (client, server, client):
        with suppress(ssl.SSLWantReadError):
            side.do_handshake()
    return x509.load_der_x509_certificate(client.getpeercert(binary_form=True))


def own_files(folder, names, now=NOW):
    pem = AUTHORITY.issue(names, now, b"secret")
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (folder / "chain.pem").write_bytes(pem)
    (folder / "key.pem").write_bytes(serialization.load_pem_private_key(pem, b"secret").private_bytes(*form))
    return Site(HOST, certificate_file=str(folder / "chain.pem"), key_file=str(folder / "key.pem"))


def test_a_leaf_meets_apples_rules():
    leaf = leaf_seen(IssuedLeaf(AUTHORITY, HOST).context())
    assert leaf.not_valid_after_utc - leaf.not_valid_before_utc <= timedelta(days=398)
    assert leaf.signature_hash_algorithm.name == "sha256"
    assert list(leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value) == [x509.DNSName(HOST)]
    assert x509.OID_SERVER_AUTH in leaf.extensions.get_extension_for_class(x509.ExtendedKeyUsage).value


@pytest.mark.parametrize(
    "name",
    [
        x509.DNSName("bank.example"),
        x509.DNSName("other.local"),
        x509.DNSName(f"x{HOST}"),
        x509.IPAddress(ip_address("192.0.2.1")),
        x509.IPAddress(ip_address("2001:db8::1")),
        x509.RFC822Name("owner@bank.example"),
        x509.UniformResourceIdentifier("https://bank.example/"),
    ],
    ids=lambda name: str(name.value),
)
def test_the_authoritys_key_cannot_vouch_for_anything_else(tmp_path, name):
    certificate = OwnCertificate(own_files(tmp_path, [x509.DNSName(HOST), name]))
    with pytest.raises(ssl.SSLCertVerificationError, match="subtree violation"):
        leaf_seen(certificate.context())


@pytest.mark.parametrize("issued", [NOW - 2 * LEAF_LIFE, NOW + LEAF_LIFE], ids=["long ago", "by a wrong clock"])
def test_a_leaf_renews_itself(issued):
    times = [issued]
    leaf = IssuedLeaf(AUTHORITY, HOST, lambda: times[-1])
    with pytest.raises(ssl.SSLCertVerificationError, match=r"expired|not yet valid"):
        leaf_seen(leaf.context())
    times.append(NOW)
    assert leaf_seen(leaf.context()) == leaf_seen(leaf.context())


def test_an_own_certificate_is_read_again_once_its_renewal_is_whole(tmp_path):
    certificate = OwnCertificate(own_files(tmp_path, [x509.DNSName(HOST)]))
    first = leaf_seen(certificate.context())
    (tmp_path / "key.pem").write_text("half written")
    os.utime(tmp_path / "key.pem", (1, 1))
    assert leaf_seen(certificate.context()) == first
    own_files(tmp_path, [x509.DNSName(HOST)])
    os.utime(tmp_path / "key.pem", (2, 2))
    assert leaf_seen(certificate.context()) != first


def test_an_unfit_certificate_is_refused_with_its_cause(tmp_path):
    with pytest.raises(UserError, match=r"is for other\.local"):
        OwnCertificate(own_files(tmp_path, [x509.DNSName("other.local")]))
    with pytest.raises(UserError, match="expired on"):
        OwnCertificate(own_files(tmp_path, [x509.DNSName(HOST)], NOW - 2 * LEAF_LIFE))
    chain = own_files(tmp_path, [x509.DNSName(HOST)]).certificate_file
    with pytest.raises(UserError, match="no password"):
        OwnCertificate(Site(HOST, certificate_file=chain, key_file=chain))
    with pytest.raises(UserError, match="Cannot read"):
        OwnCertificate(Site(HOST, certificate_file=chain, key_file=str(tmp_path / "gone")))
