import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from soulchain.features.phone.authority import Authority
from soulchain.features.phone.tls import IssuedLeaf
from soulchain.features.pinning.http_server import HttpServerError
from soulchain.features.pinning.ipfs import IpfsNode

pytestmark = pytest.mark.timeout(60)

WHOLE = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
ENDLESS = {
    "headers": (b"HTTP/1.1 200 OK\r\nX-Slow: ", b"a"),
    "interim answers": (b"", b"HTTP/1.1 102 Processing\r\n\r\n"),
    "a body that ends with the connection": (b"HTTP/1.1 200 OK\r\n\r\n", b"a"),
    "a chunk's size": (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1;", b"a"),
}


def answer_once_and_then_trickle(listener, tls, start, drop):
    plain, _ = listener.accept()
    with tls.wrap_socket(plain, server_side=True) if tls else plain as connection, suppress(OSError, ssl.SSLError):
        for answer in (WHOLE, start):
            connection.recv(65536)
            connection.sendall(answer)
        for _ in range(600):
            connection.sendall(drop)
            time.sleep(0.05)


@pytest.mark.parametrize(("scheme", "part"), [*(("http", part) for part in ENDLESS), ("https", "headers")])
def test_a_server_that_is_never_silent_cannot_hold_a_request(scheme, part, tmp_path, monkeypatch):
    authority = Authority.create("localhost", datetime.now(UTC))
    (tmp_path / "authority.pem").write_bytes(authority.pem)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    monkeypatch.setenv("no_proxy", "*")
    tls = IssuedLeaf(authority, "localhost").context() if scheme == "https" else None
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(30)
        server = pool.submit(answer_once_and_then_trickle, listener, tls, *ENDLESS[part])
        with IpfsNode(f"{scheme}://localhost:{listener.getsockname()[1]}") as node:
            assert node._call("GET", "first") == b"ok"
            began_s = time.monotonic()
            with pytest.raises(HttpServerError, match="gave no answer in time"):
                node._call("GET", "second", timeout_s=0.5)
            assert time.monotonic() - began_s < 15
        server.result()
