"""Who can reach the desktop's powers, and what even its page cannot do. These ask as the page does, with no browser."""

import os
import socket
import stat
import sys
from hashlib import sha256
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import msgspec
import pytest
import trio
from trio.testing import MockClock
from wsproto import events

from simulations.processes import Process, wait_until
from soulchain import Soul
from soulchain.features.companion.api import ChannelSetup, SetChannel, ToolServerSetup
from soulchain.frontends.app import serving
from soulchain.frontends.app.access import LINK_LIFE_S, Keys
from soulchain.rpc import wire
from soulchain.rpc.request import name_of
from soulchain.sync.home import Home
from tests.companion.fake_openai import KEY, FakeOpenAi
from tests.features.phone.app.rig import what_is_missing
from tests.features.phone.test_listener import Socket, replies
from tests.frontends.app import rig

pytestmark = [pytest.mark.slow, pytest.mark.skipif(bool(what_is_missing()), reason=str(what_is_missing()))]

KEY_IN_ENVIRONMENT = "made-up-key-of-the-environment"


class Page:
    def __init__(self, link):
        self.port, self.key = urlsplit(link).port, bytes.fromhex(link.rpartition("=")[2])
        self.origin = f"http://127.0.0.1:{self.port}"

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), 60)

    def socket(self, key, **headers):
        headers = {"Origin": self.origin} | headers
        host = headers.pop("Host", f"127.0.0.1:{self.port}")
        return Socket(self, f"/ask/{sha256(key).hexdigest()}", host, **{k: v for k, v in headers.items() if v})

    def reply(self, request, fields, key=None):
        """The error and the value, or None if it hangs up."""
        key = key or self.key
        answers = list(replies(self.socket(key), key, (request, fields)))
        return answers[1] if len(answers) > 1 else None

    def ask(self, request, /, **fields):
        error, value = self.reply(request, fields)
        assert error is None
        return value

    def choose_model(self, **fields):
        usual = {"provider": "openai", "name": "scripted", "key": "", "daily_tokens": None, "context_tokens": None}
        self.ask("ChooseModel", insists=False, **usual | fields)
        wait_until(lambda: not self.ask("WatchWork", name="model")["is_running"], "the test ends")
        return self.ask("WatchWork", name="model")


@pytest.fixture(scope="module")
def page(laptop):
    laptop.environment["OPENAI_API_KEY"] = KEY_IN_ENVIRONMENT
    with rig.running_app(laptop) as app:
        page = Page(app.link)
        page.link_key = page.key
        page.before_the_trade = [page.reply(name, {}) for name in ("GetStatus", name_of(wire.Subscribe))]
        page.key = page.ask("TradeLink")
        yield page


@pytest.fixture
def soul(laptop):
    with Soul.open(home=laptop.home) as soul:
        yield soul


def test_a_link_is_good_for_one_trade_and_nothing_else(page):
    status, subscription = page.before_the_trade
    assert "no such request" in status[0]
    assert subscription is None
    assert page.reply("TradeLink", {}, page.link_key) is None
    assert "no such request" in page.reply("TradeLink", {})[0]
    assert page.ask("GetStatus")["device"] == "laptop"


def test_a_link_expires_and_a_tab_does_not():
    now = [0.0]
    keys = Keys(lambda: now[0])
    unused, tab = keys.new_link(), keys.trade(keys.new_link())
    now[0] = LINK_LIFE_S
    assert (keys.find(unused.name), keys.find(tab.name)) == (None, tab)


def test_the_name_of_a_key_is_not_the_key(page):
    assert list(replies(page.socket(page.key), bytes(32), ("GetStatus", {}))) == []


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": ""},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "https://example.org"},
        {"Host": "localhost:{port}"},
        {"Host": "example.org:{port}", "Origin": "http://example.org:{port}"},
    ],
)
def test_no_other_page_or_name_opens_the_socket(page, headers):
    with page.socket(page.key, **{name: value.format(port=page.port) for name, value in headers.items()}) as line:
        assert isinstance(line.answer, events.RejectConnection)


def test_http_gives_only_the_page_and_under_its_policy(page):
    def get(path, method="GET", **headers):
        connection = HTTPConnection("127.0.0.1", page.port)
        connection.request(method, path, headers=headers)
        with connection.getresponse() as response:
            return response

    assert "frame-ancestors 'none'" in get("/").headers["Content-Security-Policy"]
    assert [get(path).status for path in ("/", "/desktop.js", "/worker.js", "/sync", "/desktop/../../pages.py")] == [
        *(200, 200),
        *(404, 404, 404),
    ]
    assert (get("/", Host=f"example.org:{page.port}").status, get("/", "POST").status) == (421, 405)


@pytest.mark.parametrize(
    "name",
    [
        "GetToken",
        "GetSetup",
        "GetCredential",
        "SetModel",
        "SetChannel",
        "SetToolServer",
        "SetTaskFolder",
        "AddFolder",
        "PutSetting",
        "soulchain.features.status.api:GetToken",
    ],
)
def test_a_request_for_a_secret_or_a_program_is_refused(page, name):
    assert "no such request" in page.reply(name, {})[0]


def test_the_page_cannot_switch_a_guard_off(page, soul):
    assert page.reply("SwitchSetting", {"name": "guard-axioms", "is_on": False})[0]
    assert soul.settings()["guard-axioms"] == "on"


def test_the_words_of_a_soul_that_the_wizard_did_not_make_stay_hidden(page, laptop):
    choices = {"step": "words", "language": "", "folder": str(laptop.folder), "device": "x"}
    page.ask("KeepChoices", choices=choices)
    assert "has a soul" in page.reply("MakeSoul", {"choices": choices, "words": None, "keeps_to_lan": False})[0]
    assert "soulchain token" in page.reply("ShowWords", {})[0]


def test_no_answer_holds_a_stored_secret(page, soul):
    with FakeOpenAi() as server:
        soul.use_model("openai:scripted", url=server.url, key="secret-of-the-model")
        soul._ask(SetChannel("telegram", ChannelSetup(server.address, "1:secret-of-the-bot")))
        soul.set_tool_server("run", ToolServerSetup([sys.executable, "-c", "exit('secret-1')"], {"A": "secret-2"}))
        soul.set_tool_server("web", ToolServerSetup(url=f"{server.url}/secret-3?secret-4", headers={"B": "secret-5"}))
        answers = [page.ask(name) for name in ("GetModelSettings", "ListChannels", "SurveyToolServers", "GetStatus")]
        soul._ask(SetChannel("telegram", None))
        for name in ("run", "web"):
            page.ask("RemoveToolServer", name=name)
    assert [each["name"] for each in answers[2]] == ["run", "web"]
    assert b"secret-" not in msgspec.json.encode(answers)


def test_no_key_follows_to_an_address_that_the_page_has_changed(page, soul):
    with FakeOpenAi(KEY) as first, FakeOpenAi("another") as second:
        assert page.choose_model(url=first.url, key=KEY)["notes"] == ["The test passed."]
        assert page.choose_model(url=f"{first.url}/")["notes"] == ["The test passed."]
        for changed in ({"url": second.url}, {"url": second.url, "provider": "llamacpp"}):
            assert "needs a key" in page.choose_model(**changed)["failure"]
        sent = str([each.headers for each in second.received])
    assert "host" in sent
    assert KEY not in sent
    assert KEY_IN_ENVIRONMENT not in sent
    assert (soul.model_setup().url, soul.model_setup().key) == (first.url, KEY)


def test_the_page_can_take_commands_from_a_folder_and_never_give_them(page, soul, tmp_path):
    def commands_after(**fields):
        page.ask("PermitFolder", path=str(tmp_path), edits=True, **fields)
        return [each.commands for each in soul.task_folders()]

    assert commands_after(keeps_commands=True) == ["off"]
    soul.allow_task_folder(tmp_path, commands="unsandboxed")
    assert commands_after(keeps_commands=True) == ["unsandboxed"]
    assert commands_after(keeps_commands=False) == commands_after(keeps_commands=True) == ["off"]


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for a browser is a shell script")
def test_the_browsers_command_line_holds_no_key(browser, laptop, tmp_path):
    (recorder := tmp_path / "browser").write_text(
        f'#!/bin/sh\necho "$@" > {tmp_path}/new && mv {tmp_path}/new {tmp_path}/seen\n'
    )
    recorder.chmod(0o755)
    laptop.environment["BROWSER"] = str(recorder)
    with rig.running_app(laptop, "--soul", "default") as app:
        wait_until((tmp_path / "seen").exists, "the browser is opened")
        given = urlsplit((tmp_path / "seen").read_text().strip())
        file = Path(url2pathname(given.path))
        assert (given.scheme, given.query, given.fragment) == ("file", "", "")
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        with rig.tab(browser, given.geturl()) as desktop:
            desktop.wait_in_step()
            assert "open=" not in desktop.page.url
        assert not file.exists()
        with rig.tab(browser, app.link) as first:
            first.wait_in_step()
        with rig.tab(browser, app.link) as second:
            second.sees("This link has been used")
            second.check_accessibility()


def test_the_app_starts_a_node_and_ends_after_its_last_tab(browser, tmp_path):
    with Process(tmp_path, "attic") as attic:
        attic.init()
        with rig.running_app(attic) as app:
            with rig.tab(browser, app.link) as desktop:
                desktop.wait_in_step()
                desktop.page.reload()
                desktop.wait_in_step()
            assert app.wait(serving.LINGER_S + 60) == 0
            assert attic.ask("status")["is_running"]


def test_an_app_that_nobody_opens_ends_with_its_link(tmp_path):
    server, clock = serving.AppServer(Home.find(None, tmp_path), [], print), MockClock(autojump_threshold=0)
    trio.run(server.run, clock=clock)
    assert clock.current_time() == LINK_LIFE_S
