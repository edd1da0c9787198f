"""The TLS context for the next connection. A certificate is renewed or read again in time, with no restart."""

import os
import secrets
import ssl
import tempfile
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509

from soulchain.base.errors import UserError
from soulchain.features.phone.authority import CLOCK_SKEW_MAX, LEAF_LIFE, Authority
from soulchain.features.phone.site import Site

RENEW_AFTER = LEAF_LIFE / 3


class IssuedLeaf:
    def __init__(
        self, authority: Authority, host: str, clock: Callable[[], datetime] = lambda: datetime.now(UTC)
    ) -> None:
        self._authority = authority
        self._host = host
        self._clock = clock
        self._renew()

    def context(self) -> ssl.SSLContext:
        if not -CLOCK_SKEW_MAX / 2 < self._clock() - self._issued < RENEW_AFTER:
            with suppress(UserError):  # the old leaf has weeks left, and the next connection tries again
                self._renew()
        return self._context

    def _renew(self) -> None:
        now, password = self._clock(), secrets.token_hex().encode()
        try:
            # The ssl module reads keys only from files, so it gets one that is useless without our memory.
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder, "leaf.pem")
                file.write_bytes(self._authority.issue([x509.DNSName(self._host)], now, password))
                self._context, self._issued = _context(self._host, file, file, password), now
        except OSError as error:
            raise UserError(f"Cannot write a temporary file: {error.strerror}. Make room, or set TMPDIR.") from None


class OwnCertificate:
    def __init__(self, site: Site) -> None:
        self._host = site.host
        self._files = Path(site.certificate_file), Path(site.key_file)
        self._stamps: list[int] = []
        self._read_if_changed()

    def context(self) -> ssl.SSLContext:
        with suppress(UserError):  # a renewal replaces the two files one after the other
            self._read_if_changed()
        return self._context

    def _read_if_changed(self) -> None:
        certificate, key = self._files
        try:
            if (stamps := [os.stat(file).st_mtime_ns for file in self._files]) != self._stamps:
                self._check(x509.load_pem_x509_certificates(certificate.read_bytes())[0])
                self._context, self._stamps = _context(self._host, certificate, key, b""), stamps
        except (ssl.SSLError, ValueError, x509.ExtensionNotFound):
            raise UserError(
                f"{certificate} and {key} are not a server's certificate and its key. Give PEM files with no password."
            ) from None
        except OSError as error:
            raise UserError(f"Cannot read {error.filename or key}: {error.strerror}. Check --cert and --key.") from None

    def _check(self, leaf: x509.Certificate) -> None:
        alternatives = leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        names = [name.lower() for name in alternatives.get_values_for_type(x509.DNSName)]
        if not {self._host, f"*.{self._host.partition('.')[2]}"} & set(names):
            raise UserError(f"{self._files[0]} is for {', '.join(names) or 'no name'}, not {self._host}. Check --host.")
        if leaf.not_valid_after_utc < datetime.now(UTC):
            raise UserError(f"{self._files[0]} expired on {leaf.not_valid_after_utc:%Y-%m-%d}. Renew it.")


def _context(host: str, chain: Path, key: Path, password: bytes) -> ssl.SSLContext:
    def require_name(connection: object, name: str | None, context: object) -> int | None:
        """The certificate would tell a port scan which machine this is. A browser always sends the name."""
        return None if name and name.lower().removesuffix(".") == host else ssl.ALERT_DESCRIPTION_UNRECOGNIZED_NAME

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.sni_callback = require_name
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.load_cert_chain(chain, key, password)  # with no password at all, OpenSSL would prompt for one
    return context
