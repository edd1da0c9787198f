"""This device's settings, in the browser."""

import re
import sys
from contextlib import closing

import pytest

from simulations.processes import wait_until
from soulchain import Soul
from tests.companion import tool_server
from tests.companion.channels.fake_telegram import OWNER, TOKEN, FakeTelegram
from tests.companion.fake_openai import KEY, FakeOpenAi

pytestmark = pytest.mark.slow


@pytest.fixture
def soul(laptop):
    with Soul.open(home=laptop.home) as soul:
        yield soul


def open_settings(desktop, part):
    desktop.go_to("Settings")
    desktop.choose(part)


def test_the_budget_changes_without_the_key_which_is_never_shown(desktop, soul):
    with FakeOpenAi(KEY) as model:
        soul.use_model("openai:scripted", url=model.url, key=KEY)
        open_settings(desktop, "Model")
        desktop.sees("A key is stored for this address")
        assert desktop.page.get_by_label("Key", exact=True).input_value() == ""
        desktop.fill("Tokens a day", "2.5")
        desktop.tap("Test and use")
        desktop.sees("is no number of tokens")
        desktop.fill("Tokens a day", "200,000")
        desktop.tap("Test and use")
        desktop.sees("for at most 200,000 tokens a day")
        desktop.check_accessibility()
        assert (soul.model_setup().key, soul.model_setup().daily_tokens) == (KEY, 200_000)
        desktop.tap("Remove the model")
        desktop.tap("Yes, remove the model")
        wait_until(lambda: soul.model_setup() is None, "the model is gone")


def test_telegram_is_added_paired_and_removed(desktop, soul):
    with closing(FakeTelegram()) as telegram:
        open_settings(desktop, "Channels")
        desktop.page.get_by_text("More for Telegram").click()
        desktop.fill("A Bot API server of your own", telegram.url)
        desktop.fill("The bot's token", "not a token")
        desktop.tap("Add Telegram")
        desktop.sees("That is no bot's token")
        desktop.fill("The bot's token", TOKEN)
        desktop.tap("Add Telegram")
        start = desktop.page.get_by_text(re.compile("^/start ")).inner_text()
        desktop.check_accessibility()
        telegram.write(OWNER, start)
        desktop.sees("The owner is Mira")
        desktop.tap("Remove from this computer")
        desktop.tap("Yes, remove from this computer")
        wait_until(lambda: not soul.channels(), "the channel is gone")


def test_a_tool_server_is_listed_restricted_and_removed(desktop, laptop, soul):
    laptop.run("tool", "add", "trial", "--", sys.executable, tool_server.__file__)
    tools = laptop.ask("tool")["servers"][0]["tools"]
    asking = next(each["name"] for each in tools if each["asks"])
    open_settings(desktop, "Tools")
    for allowed in ([asking], []):
        desktop.tick(f"{asking} may run without asking")
        wait_until(lambda: soul.tool_servers()["trial"].allowed == allowed, "the tick counts")  # noqa: B023
    desktop.check_accessibility()
    desktop.tap("Remove trial")
    desktop.tap("Yes, remove trial")
    desktop.sees("has no tool server")


def test_a_task_folder_is_allowed_and_taken_back(desktop, laptop, soul, tmp_path):
    open_settings(desktop, "Tasks")
    desktop.fill("Another folder", str(laptop.home))
    desktop.tap("Let tasks read there")
    desktop.sees("tasks leave it alone")
    desktop.fill("Another folder", str(tmp_path))
    desktop.tap("Let tasks read there")
    desktop.tick("create and edit files")
    wait_until(lambda: [each.edits for each in soul.task_folders()] == [True], "edits are allowed")
    desktop.check_accessibility()
    desktop.tap("Take it all back")
    wait_until(lambda: not soul.task_folders(), "nothing is allowed")


def test_the_launcher_comes_and_goes(desktop, laptop):
    open_settings(desktop, "Launcher")
    desktop.tick("menu of programs")
    path = desktop.page.get_by_role("main").locator("code").inner_text()
    desktop.check_accessibility()
    assert path.startswith(str(laptop.home.parent))
    desktop.tick("menu of programs")
    desktop.no_longer_sees(path)
    assert laptop.run("app", "--remove-launcher") == "This soul has no launcher.\n"


def test_the_heartbeat_and_the_freeze_need_no_terminal(desktop, laptop):
    def switches():
        with Soul.open(home=laptop.home) as soul:
            return [soul.settings()[name] for name in ("heartbeat", "frozen")]

    open_settings(desktop, "All devices")
    for state in ("on", "off"):
        for name in ("daily entry", "Freeze the soul"):
            desktop.tick(name)
            desktop.page.get_by_role("checkbox", name=name, checked=state == "on").wait_for()
        wait_until(lambda wanted=[state, state]: switches() == wanted, f"both are {state}")
    desktop.check_accessibility()


def test_large_text_in_a_small_window_needs_no_sideways_scrolling(desktop):
    size = desktop.page.viewport_size
    desktop.page.set_viewport_size({"width": size["width"] // 3, "height": size["height"] // 2})  # as 300 % zoom gives
    try:
        for part in ("Model", "Channels", "Tasks", "Phone"):
            open_settings(desktop, part)
            desktop.page.locator(".settings button").first.wait_for()
            assert desktop.page.get_by_role("main").evaluate("(main) => main.scrollWidth <= main.clientWidth"), part
    finally:
        desktop.page.set_viewport_size(size)
