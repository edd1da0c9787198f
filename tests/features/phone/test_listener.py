"""A real node, on loopback."""

import hashlib
import socket
import ssl
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec
import pytest
from wsproto import ConnectionType, WSConnection, events

from simulations.processes import Process, wait_until
from soulchain.features.phone.websocket import STRANGER_BYTES_MAX
from soulchain.features.status.api import GetToken
from soulchain.net.handshake_limiter import STRANGERS_MAX
from soulchain.rpc import wire
from soulchain.rpc.request import name_of
from soulchain_protocol.channel import Channel
from soulchain_protocol.keys import SoulKeys
from soulchain_protocol.token import Token

pytestmark = pytest.mark.slow

LOCAL = ("--local", "--port", 0)


@pytest.fixture(scope="module")
def laptop(tmp_path_factory):
    with Process(tmp_path_factory.mktemp("web"), "laptop") as laptop:
        laptop.write("notes.md", "- from the laptop\n")
        laptop.token = laptop.init()
        laptop.start()
        yield laptop
        assert laptop.stop() == 0
        assert "bug" not in laptop.log.read_text()


@pytest.fixture
def site(laptop, pair, visit):
    return visit(pair(laptop.home, *LOCAL))


class Socket:
    def __init__(self, site, path="/sync", host=None, **headers):
        self.stream, self.websocket = site.connect(), WSConnection(ConnectionType.CLIENT)
        self.send(events.Request(host or f"localhost:{site.port}", path, extra_headers=list(headers.items())))
        self.answer = self.receive()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stream.close()

    def send(self, event):
        self.stream.sendall(self.websocket.send(event))

    def receive(self):
        while (event := next(self.websocket.events(), None)) is None:
            try:
                self.websocket.receive_data(self.stream.recv(65536) or None)
            except (ConnectionError, ssl.SSLError):
                self.websocket.receive_data(None)
        return event


def sync(house, phone, channel, until):
    """Sends each burst as two messages, cut in the middle of a frame."""
    connection = phone.core.peers.connect(lambda: None, is_initiator=True)
    while True:
        house.settle()
        while data := connection.session.drain():
            channel.send(events.BytesMessage(data[:5]))
            channel.send(events.BytesMessage(data[5:]))
        if connection.session.is_synced and until():
            return
        phone.core.peers.receive(connection, bytes(channel.receive().data))


def test_a_member_syncs_both_ways_past_a_crowd_of_strangers(laptop, site, house):
    house.token, picture = laptop.token, hashlib.shake_128().digest(4 * STRANGER_BYTES_MAX)
    phone = house.add("phone", {"picture.bin": picture})
    with ExitStack() as crowd:
        idle = [
            crowd.enter_context(socket.create_connection(("127.0.0.1", site.port), 5)) for _ in range(STRANGERS_MAX)
        ]
        with Socket(site, Origin=site.origin) as channel:
            assert idle[0].recv(1) == b""
            sync(house, phone, channel, until=lambda: phone.read("notes.md"))
    assert phone.read("notes.md") == "- from the laptop\n"
    wait_until(lambda: laptop.tree().get("picture.bin") == picture, "the picture arrives")


def test_another_souls_token_gets_no_byte(site, house):
    stranger = house.add("stranger")
    with Socket(site) as channel:
        channel.send(events.BytesMessage(stranger.core.peers.connect(list, is_initiator=True).session.drain()))
        assert isinstance(channel.receive(), events.CloseConnection)


def replies(line, key, *requests):
    """The last reply to each request, until the node hangs up."""
    channel, hello = Channel(key, is_initiator=True), (name_of(wire.Hello), {"version": wire.VERSION})
    with line:
        line.send(events.BytesMessage(channel.drain()))
        if isinstance(answer := line.receive(), events.CloseConnection):
            return
        channel.receive(bytes(answer.data))
        for message in map(msgspec.msgpack.encode, [hello, *requests]):
            channel.send(len(message).to_bytes(wire.LENGTH_BYTES) + message)
            line.send(events.BytesMessage(channel.drain()))
            found = []
            while not found:
                if isinstance(answer := line.receive(), events.CloseConnection):
                    return
                frames = channel.receive(bytes(answer.data))
                found = [each for frame in frames if len(each := msgspec.msgpack.decode(frame[4:])) == 2]
            yield found[0]


def test_a_member_may_ask_only_about_what_syncs(laptop, site):
    keys = SoulKeys(Token.parse(laptop.token))
    asked = [("ListChanges", {"path": "notes.md", "limit": 1}), ("GetSetup", {}), (name_of(GetToken), {})]
    _, (error, changes), *refused = replies(Socket(site, "/ask"), keys.requests_key, *asked)
    assert (error, changes[0]["action"]) == (None, "created")
    assert ["no such request" in error for error, _ in refused] == [True, True]


def test_a_keeper_cannot_ask(laptop, site):
    assert list(replies(Socket(site, "/ask"), SoulKeys(Token.parse(laptop.token)).access.handshake_key)) == []


@pytest.mark.parametrize("origin", ["https://other.example", "null", "http://localhost:{}", "https://localhost"])
@pytest.mark.parametrize("path", ["/sync", "/ask"])
def test_no_other_page_opens_the_socket(site, origin, path):
    with Socket(site, path, Origin=origin.format(site.port)) as channel:
        assert channel.answer.status_code == 403


def test_a_stranger_cannot_send_text_or_pings_without_end(site):
    with Socket(site) as channel:
        channel.send(events.TextMessage("hello"))
        assert isinstance(channel.receive(), events.CloseConnection)
    with Socket(site) as channel:
        pongs, ping = 0, events.Ping(b"x" * 125)
        with suppress(OSError):
            while channel.send(ping) or isinstance(channel.receive(), events.Pong):
                pongs += 1
    assert 0 < pongs < STRANGER_BYTES_MAX / 125


def test_plain_http_offers_only_the_authority_and_the_guide(site):
    certificate = site.get("/soulchain.crt", is_secure=False).body
    assert certificate == ssl.PEM_cert_to_DER_cert(Path(site.offer["ca_file"]).read_text())
    assert hashlib.sha256(certificate).digest() == bytes.fromhex(site.offer["fingerprint"])
    assert b"Android" in site.get("/setup", is_secure=False).body
    assert {site.get(path, is_secure=False).status for path in ("/", "/index.html", "/app.js", "/sync")} == {403}


def test_every_answer_has_the_policy_and_bad_requests_are_refused(site):
    answers = {
        200: site.get("/setup", method="HEAD"),
        400: site.get("/sync"),
        404: site.get("/../pages.py"),
        405: site.get("/", method="POST"),
        421: site.get("/setup", Host="other.example; script-src *"),
    }
    for status, response in answers.items():
        assert response.status == status
        assert response.headers["Content-Security-Policy"] == (
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
            "connect-src 'self' wss:; media-src blob:; manifest-src 'self'; worker-src 'self'; "
            "frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
        )
    with site.connect() as stream:
        stream.sendall(b"\x00\xff\r\n\r\n")
        assert stream.recv(100).startswith(b"HTTP/1.1 400")


def test_a_proxy_is_answered_in_plain_http_for_its_own_origin(laptop, pair, visit):
    proxy = visit(pair(laptop.home, "--proxy", "https://laptop.example.org", "--port", 0))
    assert (proxy.origin, proxy.offer["ca_file"]) == ("https://laptop.example.org", None)
    assert proxy.offer["listen"].startswith("127.0.0.1:")
    upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13"}
    upgrade |= {"Sec-WebSocket-Key": "A" * 22 + "==", "is_secure": False}
    assert proxy.get("/sync", Host="laptop.example.org", Origin=proxy.origin, **upgrade).status == 101
    assert proxy.get("/sync", Origin=proxy.origin, **upgrade).status == 101
    assert proxy.get("/sync", Origin="https://other.example", **upgrade).status == 403


def answers(site):
    with suppress(ConnectionError):
        return site.get("/setup").status == 200
    return False


def test_a_busy_port_is_refused_and_the_site_stays(laptop, site, pair):
    with socket.create_server(("127.0.0.1", 0)) as other:
        assert "already in use" in pair(laptop.home, "--port", other.getsockname()[1], fails=1)
    wait_until(lambda: answers(site), "the old site is back")


def test_off_closes_every_socket_and_on_brings_back_the_same_site(laptop, site, pair):
    with Socket(site) as channel:
        pair(laptop.home, "--off")
        assert isinstance(channel.receive(), events.CloseConnection)
    assert not answers(site)
    assert pair(laptop.home) == site.offer
    assert answers(site)


def test_the_site_outlives_a_restart_even_if_its_port_is_busy_at_first(laptop, site):
    assert laptop.stop() == 0
    with socket.create_server(("127.0.0.1", site.port)):
        laptop.start()
        wait_until(lambda: "Cannot serve the phone app" in laptop.log.read_text(), "the node complains")
    wait_until(lambda: answers(site), "the site is back")


@pytest.mark.parametrize("name", [None, "other.example"])
def test_a_visitor_who_does_not_know_the_name_gets_no_certificate(site, name):
    anything = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    anything.check_hostname, anything.verify_mode = False, ssl.CERT_NONE
    with socket.create_connection(("127.0.0.1", site.port), 30) as plain, pytest.raises((ssl.SSLError, OSError)):
        anything.wrap_socket(plain, server_hostname=name).close()
    assert site.get("/setup").status == 200


@pytest.mark.parametrize("path", ["/", "/setup", "/soulchain.crt", "/sync", "/a b"])
@pytest.mark.parametrize("rest", ["HTTP/1.0", "HTTP/1.1\r\nHost: 127.0.0.1"])
def test_nor_does_plain_http_tell_it_the_name(site, path, rest):
    with socket.create_connection(("127.0.0.1", site.port), 30) as plain, plain.makefile("rb") as answer:
        plain.sendall(f"GET {path} {rest}\r\n\r\n".encode())
        said = answer.read()
    assert said.startswith((b"HTTP/1.1 421", b"HTTP/1.1 400")) and b"localhost" not in said
