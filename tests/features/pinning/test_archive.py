"""`archive` and `recover`, with real kubo."""

import itertools
import json
import logging
import shutil
import socket
from random import Random

import pytest

from simulations.internet import kubo_program
from simulations.processes import Folder
from soulchain.net.invitation import Invitation, write_invitation
from soulchain.system import scratch
from soulchain_protocol.keys import SoulKeys
from soulchain_protocol.token import Token
from tests.features.pinning.rig import KEY, FakePinningService, Kubo, Server

pytestmark = pytest.mark.slow

NOTES = {"memory/otter.md": b"- likes clams\n"}
PHOTO = {"photo.bin": b"\0" + Random(1).randbytes(2_500_000)}


@pytest.fixture(scope="module")
def kubos(tmp_path_factory):
    program = kubo_program() or pytest.skip("needs kubo: put ipfs on PATH, or its path in KUBO")
    with Kubo(program, tmp_path_factory.mktemp("own")) as own, Kubo(program, tmp_path_factory.mktemp("far")) as far:
        yield own, far


@pytest.fixture(autouse=True)
def kubo(kubos, monkeypatch):
    monkeypatch.setenv("IPFS_PATH", str(kubos[0].folder))
    return kubos[0]


@pytest.fixture
def service(kubos):
    with FakePinningService(kubos[1]) as made:
        yield made


@pytest.fixture
def laptop(shell, tmp_path):
    made = shell("laptop")
    made.folder = Folder(tmp_path / "laptop/soul")
    made.folder.write_all(NOTES)
    made.words = made.ask("init", made.folder.folder)["token"]
    return made


def failure(shell, *arguments, stdin=""):
    result = shell.attempt(*arguments, stdin=stdin)
    assert (result.exit_code, result.stdout) == (1, ""), result.output
    return result.stderr.splitlines()[-1]


def use(service):
    return "archive", "--yes", "--service", service.endpoint


def test_a_soul_outlives_every_device_and_its_own_ipfs_node(laptop, shell, kubo, service, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    laptop.folder.write_all(PHOTO)
    laptop.run("status")
    laptop.folder.append("memory/otter.md", "- and urchins\n")
    service.script += ["queued", 503, 429]
    done = laptop.attempt(*use(service), "--json", stdin=f"\ufeff{KEY}\r\n")
    pinned, tree = json.loads(done.stdout), laptop.folder.tree()
    address, history = pinned["address"], laptop.ask("log", "memory/otter.md")
    assert done.stderr.startswith("A forget cannot reach a published copy.")
    assert pinned["is_at_service"] and address in kubo.pins() & service.kubo.pins()
    published = kubo.call("cat", arg=address).content
    assert len(published) == pinned["size"] and not any(trace in published for trace in (b"otter", b"clams"))
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert KEY not in done.output + caplog.text and KEY.encode() not in stored

    shutil.rmtree(tmp_path / "laptop")
    kubo.call("pin/rm", arg=address)
    kubo.call("repo/gc")
    on_paper = f" {address[:30].upper()} {address[30:].upper()}\n"
    for name, source in {"node": service.kubo.url, "gateway": service.kubo.gateway}.items():
        new, folder = shell(name), Folder(tmp_path / name / "soul")
        assert new.ask("recover", on_paper, folder.folder, f"--{name}", source, stdin=laptop.words)["files"] == 2
        assert folder.tree() == tree and new.ask("log", "memory/otter.md") == history
        new.run("verify")


def test_nothing_is_published_without_a_yes_or_with_a_wrong_key(laptop, kubo, service):
    before, refused = kubo.pins(), laptop.attempt("archive")
    assert refused.exit_code == 1 and refused.stderr.startswith("A forget cannot reach") and "--yes" in refused.stderr
    said = failure(laptop, *use(service), stdin="wrong-key-1234")
    assert "401 (UNAUTHORIZED Bearer [key] is invalid)" in said
    assert "no key" in failure(laptop, *use(service), stdin="two\nlines")
    assert "would not be safe" in failure(laptop, "archive", "--service", "http://pins.invalid")
    assert "hunter2" not in failure(laptop, "archive", "--service", "https://me:hunter2@pins.invalid")
    assert kubo.pins() == before and laptop.ask("archive", "list") == {"pinned": []}


def test_the_key_stays_on_this_device_and_goes_to_its_own_service_only(laptop, shell, service, tmp_path):
    laptop.run(*use(service), stdin=KEY)
    with Server(lambda *_: (307, b"", {"Location": f"{service.endpoint}/pins"})) as other:
        asked = len(service.received)
        assert "no key" in failure(laptop, "archive", "--yes", "--service", other.url)
        assert "answered 307" in failure(laptop, "archive", "--yes", "--service", other.url, stdin="its-own")
        assert [key for _, _, key, _ in other.received] == ["Bearer its-own"] and len(service.received) == asked
    pinned = laptop.ask("archive", "--yes")
    assert pinned["is_at_service"]
    (new := shell("new")).run("recover", pinned["address"], tmp_path / "new/soul", stdin=laptop.words)
    laptop.run("archive", "logout")
    assert new.ask("archive", "--yes")["service"] is None
    assert "Remove the pin there" in laptop.run("archive", "unpin", pinned["address"], "--yes")


def test_a_slow_service_is_no_success_and_is_taken_up_again(laptop, service):
    assert "has yet to fetch" in failure(laptop, *use(service), "--timeout", 0, stdin=KEY)
    assert "(not confirmed)" in laptop.run("archive", "list")
    assert laptop.ask("archive", "--yes")["is_at_service"] and len(service.pins) == 1


def test_a_failed_pin_says_why(laptop, service):
    service.script += ["pinning", "failed"]
    assert r"could not pin it (no room\x1b[2J)" in failure(laptop, *use(service), stdin=KEY)


def test_unpinning_takes_only_that_bundle(laptop, kubo, service):
    first = laptop.ask(*use(service), stdin=KEY)["address"]
    laptop.folder.write("new.md", "new\n")
    service.filters = False
    second = laptop.ask("archive", "--yes")["address"]
    assert "--yes" in failure(laptop, "archive", "unpin", first)
    laptop.run("archive", "unpin", first, "--yes")
    for held in (kubo.pins(), service.kubo.pins(), laptop.run("archive", "list")):
        assert first not in held and second in held
    assert "has pinned nothing" in failure(laptop, "archive", "unpin", first, "--yes")


def test_a_bundle_that_went_to_several_places_is_unpinned_from_all(laptop, kubo, service):
    address = laptop.ask("archive", "--yes")["address"]
    assert laptop.ask("archive", "--yes", "--node", service.kubo.url)["address"] == address
    assert [each["node"] for each in laptop.ask("archive", "list")["pinned"]] == [kubo.url, service.kubo.url]
    with FakePinningService(service.kubo) as later:
        for each in (service, later):
            laptop.run(*use(each), "--node", kubo.url, stdin=KEY)
        assert f"the key of {service.endpoint}" in laptop.run("archive", "unpin", address, "--yes")
        assert not later.pins
    assert address not in kubo.pins() | service.kubo.pins() and laptop.ask("archive", "list") == {"pinned": []}


def test_an_invitation_serves_for_the_words_in_it(laptop, shell, tmp_path):
    address, token = laptop.ask("archive", "--yes")["address"], Token.parse(laptop.words)
    new, recover = shell("new"), ("recover", address, tmp_path / "new/soul")
    assert "opens nothing" in failure(new, *recover, stdin=write_invitation(Invitation(SoulKeys(token).access)))
    assert new.ask(*recover, stdin=write_invitation(Invitation(token)))["files"] == 1


def test_words_among_the_arguments_are_not_repeated_and_name_no_folder(laptop, shell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    address, words = laptop.ask("archive", "--yes")["address"], laptop.words
    for arguments in ([words], words.split(), ["soul", *words.split()]):
        refused = shell("new").attempt("recover", address, *arguments, stdin=words)
        assert refused.exit_code == 2 and "at the prompt" in refused.stderr and words[-20:] not in refused.output


def test_a_forget_removes_the_bundle_that_a_killed_run_left(laptop, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (left := tmp_path / f"{scratch.PREFIX}killed").mkdir()
    laptop.run("bundle", "create", left / "bundle")
    laptop.run("forget", "clams", "--yes")
    assert not left.exists()


def test_an_old_bundle_merges_and_brings_back_nothing_forgotten(laptop):
    address = laptop.ask("archive", "--yes")["address"]
    assert "on IPFS are out of reach" in laptop.run("forget", "clams", "--yes")
    laptop.folder.write("new.md", "new\n")
    laptop.run("recover", f"ipfs://{address}", stdin=laptop.words)
    assert laptop.folder.read("new.md") == "new\n" and b"clams" not in b"".join(laptop.folder.tree().values())


def test_a_bundle_that_ipfs_add_took_is_recovered_too(laptop, shell, kubo, tmp_path):
    laptop.folder.write_all(PHOTO)
    laptop.run("bundle", "create", tmp_path / "stick")
    address = kubo.add((tmp_path / "stick").read_bytes(), **{"max-file-links": 3})
    assert address.startswith("Qm")
    shell("new").run("recover", f"https://any.invalid/ipfs/{address}", tmp_path / "new/soul", stdin=laptop.words)
    assert Folder(tmp_path / "new/soul").tree() == NOTES | PHOTO


def test_a_node_that_does_not_keep_the_bundle_is_found_out(laptop, kubo):
    other = kubo.add(b"something else")

    def answer(method, path, query, *_):
        return 200, {"Hash": other} if "add" in path else kubo.call(path.removeprefix("/api/v0/"), **query).content

    with Server(answer) as node:
        assert "is another file" in failure(laptop, "archive", "--yes", "--node", node.url)
    with Server(lambda *_: (404, b"")) as gateway:
        assert "answered 404" in failure(laptop, "archive", "--yes", "--node", kubo.url, "--gateway", gateway.url)
    laptop.run("archive", "--yes", "--gateway", kubo.gateway.replace("127.0.0.1", "localhost"))


def test_a_gateway_may_redirect_within_itself(laptop, kubo):
    def answer(method, path, *_):
        if path.startswith("/ipfs/"):
            return 301, b"", {"Location": f"/moved{path}"}
        return 200, kubo.call("block/get", arg=path.rpartition("/")[2]).content

    with Server(answer) as gateway:
        laptop.run("archive", "--yes", "--gateway", f"{gateway.url}/ipfs/")
        assert len(gateway.received) == 2


def test_after_a_rotation_each_bundle_needs_the_words_of_its_time(laptop, shell, service, tmp_path):
    old = laptop.ask(*use(service), stdin=KEY)["address"]
    words = laptop.ask("rotate", "--yes")["token"]
    fresh, new = laptop.ask("archive", "--yes"), shell("new")
    assert fresh["is_at_service"] and old in laptop.run("archive", "list")
    assert "words of that time" in new.refusal("recover", old, tmp_path / "new/soul", stdin=words)
    new.run("recover", fresh["address"], tmp_path / "new/soul", stdin=words)
    assert Folder(tmp_path / "new/soul").tree() == NOTES


def test_what_comes_back_wrong_is_refused_and_leaves_no_soul(laptop, shell, kubo, tmp_path):
    older = kubo.call("cat", arg=laptop.ask("archive", "--yes")["address"]).content
    laptop.folder.write_all(PHOTO)
    address, new = laptop.ask("archive", "--yes")["address"], shell("new")

    def refusal(address, *options, words=laptop.words):
        return new.refusal("recover", address, tmp_path / "new/soul", *options, stdin=words)

    def honest(method, path, *_):
        return 200, kubo.call("block/get", arg=path.rpartition("/")[2]).content

    with Server(honest) as gateway, Server(honest) as elsewhere:
        assert "another soul" in refusal(address, "--gateway", gateway.url, words=Token(bytes(17)).words)
        assert len(gateway.received) == 2
        for complaint, answer in {
            "came back altered": (200, older),
            "more than was asked for": (200, itertools.repeat(bytes(1 << 16))),
            "answered 302": (302, b"", {"Location": f"{elsewhere.url}/ipfs/{address}"}),
        }.items():
            gateway.answer = lambda *_, answer=answer: answer
            assert complaint in refusal(address, "--gateway", gateway.url)
        assert not elsewhere.received
    assert "cut short" in refusal(kubo.add(older[:-1]))
    assert "not a soulchain bundle" in refusal(kubo.add(b"a poem\n" * 100))
    assert "not a single file" in refusal(kubo.add(older, **{"wrap-with-directory": True}))
    assert "no address" in refusal(address[:-1]) and laptop.words not in refusal(laptop.words)
    assert "16 words" in refusal(address, words=laptop.run("token", "--keeper"))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "ipfs daemon" in refusal(address, "--node", f"/ip4/127.0.0.1/tcp/{closed.getsockname()[1]}")
    assert not (tmp_path / "new/soul").exists() and not list(new.home.rglob("store.db"))
