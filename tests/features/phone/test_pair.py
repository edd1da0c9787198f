"""The command with no node running, and the app's files."""

import subprocess
import sys

import h11
import pytest
import segno

from soulchain import Soul
from soulchain.features.phone import pages
from soulchain.features.phone.codes import BORDER_MODULES, qr_lines
from soulchain.features.phone.site import Site

LOCAL = ("--local", "--port", 0)


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "APP", tmp_path / "static")
    pages.APP.mkdir()
    for name in ("index.html", "app.js", ".hidden", "../secret"):
        (pages.APP / name).write_text(name)
    return pages.APP


def test_pair_shows_the_addresses_and_the_fingerprint_but_never_the_words(home, pair, app):
    offer, shown = pair(home, *LOCAL), pair(home, as_json=False)
    assert not offer["is_running"]
    for expected in (offer["url"], offer["setup_url"], offer["fingerprint"][48:], "soulchain start"):
        assert expected in shown
    assert all(line in shown for line in qr_lines(offer["url"]))
    assert "needs a terminal" in pair(home, "--words", as_json=False, fails=1)
    with Soul.open(home=home) as soul:
        assert not any(line in shown for line in (soul.token(), qr_lines(soul.token())[8]))


def test_without_the_app_pair_says_how_to_add_it(home, pair, app):
    (app / "index.html").unlink()
    assert not pair(home, *LOCAL)["has_app"]
    assert "run.py pair" in pair(home, as_json=False)


def test_each_name_has_its_own_lasting_authority(home, pair):
    first, other = pair(home, *LOCAL), pair(home, "--local", "--host", "Laptop.Example.org")
    assert other["url"] == first["url"].replace("localhost", "laptop.example.org")
    assert other["fingerprint"] != first["fingerprint"]
    assert pair(home, "--local") == first


@pytest.mark.parametrize(
    ("options", "status", "complaint"),
    [
        (["--local", "--host", "com"], 1, "not a full host name"),
        (["--local", "--host", "127.0.0.1"], 1, "not as an IP address"),
        (["--proxy", "http://laptop.example.org"], 1, "Write it like https://"),
        (["--proxy", "https://laptop.example.org/soul"], 1, "with no path"),
        (["--proxy", "https://laptop.example.org:x"], 1, "Write it like https://"),
        (["--local", "--cert", __file__, "--key", __file__], 1, "PEM files"),
        (["--local", "--cert", __file__], 2, "go together"),
        (["--local", "--proxy", "https://laptop.example.org"], 2, "--proxy"),
        (["--local", "--off"], 2, "no other choice"),
    ],
)
def test_a_bad_choice_changes_nothing(home, pair, options, status, complaint):
    before = pair(home, *LOCAL)
    assert complaint in pair(home, *options, fails=status)
    assert pair(home) == before


def test_a_keeper_never_serves_the_app(home, pair, tmp_path):
    with Soul.open(home=home) as soul:
        Soul.join(soul.keeper_credential(), home=tmp_path / "keeper").close()
    assert "keeper" in pair(tmp_path / "keeper", *LOCAL, fails=1)


def test_only_the_apps_own_files_are_served(app):
    def get(target):
        request = h11.Request(method="GET", target=target, headers=[("Host", "localhost")])
        return pages.Pages(Site("localhost"), None).answer(request, is_secure=True)

    assert (get("/?from=home").body, get("/app.js").kind) == (b"index.html", "text/javascript; charset=utf-8")
    outside = ["/../secret", "/%2e%2e/secret", f"/{app.parent}/secret", "/..\\secret", "/.hidden", "/app.js/x", "*"]
    assert {get(target).status for target in outside} == {404}


def test_the_text_holds_every_module_of_the_code():
    lines = qr_lines("https://localhost/")
    rows = [[int(block not in light) for block in line] for line in lines for light in ("█▀", "█▄")]
    inside = slice(BORDER_MODULES, len(lines[0]) - BORDER_MODULES)
    expected = segno.make_qr("https://localhost/", error="l").matrix
    assert [row[inside] for row in rows[inside]] == list(map(list, expected))


def test_a_node_with_the_site_off_imports_none_of_the_server():
    script = "import sys, soulchain.frontends.cli.node; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {
        "soulchain.features.phone.server",
        "cryptography.x509",
        "wsproto",
        "segno",
        "zeroconf",
        "textual",
    } & set(modules)
