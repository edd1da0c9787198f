"""A desktop: `soulchain app` as a real process, and a tab of headless Chromium that is given its link."""

import re
import signal
import subprocess
from contextlib import contextmanager

from tests.companion.fake_openai import FakeOpenAi
from tests.features.phone.app import rig

SCREEN = {"viewport": {"width": 1200, "height": 800}, "reduced_motion": "reduce"}
MENU_VARIABLES = ("XDG_DATA_HOME", "HOME", "APPDATA")
ON_LOOPBACK = ["--listen", "/ip4/127.0.0.1/tcp/0"]


def chromium(home):
    """As the phone's, but it can also reach 127.0.0.1."""
    options = rig.chromium(home)
    return options | {
        "args": [f"{flag}, EXCLUDE 127.0.0.1" if "resolver" in flag else flag for flag in options["args"]]
    }


@contextmanager
def running_app(laptop, *options):
    """The process, with its `link`. A node that it has started is stopped afterwards."""
    command = laptop.command("app", *ON_LOOPBACK, *(options or ["--no-browser"]))
    with FakeOpenAi() as ollama, _started(command, laptop, ollama) as app:
        app.ollama = ollama
        try:
            app.link = next(found[0] for line in app.stdout if (found := re.search(r"http://\S+", line)))
            yield app
        finally:
            app.send_signal(signal.SIGTERM)
            app.wait()
            if not laptop.node:
                laptop.attempt("stop")


def _started(command, laptop, ollama):
    """It finds no Ollama and no menu of programs but the test's."""
    own = {"OLLAMA_HOST": ollama.address} | dict.fromkeys(MENU_VARIABLES, str(laptop.home.parent))
    laptop.environment |= own
    return subprocess.Popen(
        command, env=laptop.environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    )


class Desktop(rig.Phone):
    """The same handling as a phone's, with a mouse. Its context needs `has_touch` for the methods that it inherits."""

    def tap(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def go_to(self, tab):
        self.page.get_by_role("navigation").get_by_role("link", name=tab).click()

    def wait_in_step(self):
        self.page.get_by_role("status").get_by_text("Node running").first.wait_for()

    def fill(self, label, text):
        self.page.get_by_label(label, exact=True).fill(text)

    def choose(self, name):
        self.page.get_by_role("radio", name=name).check()

    def tick(self, name):
        self.page.get_by_role("checkbox", name=name).click()

    def is_at(self, title):
        self.page.get_by_role("heading", name=title, level=1).wait_for()

    def say(self, text):
        self.fill("Message", text)
        self.tap("Send")

    def use_server(self, url, key):
        self.choose("Another server")
        self.fill("Address", url)
        self.fill("Model name", "scripted")
        self.fill("Key", key)
        self.tap("Test and use")


@contextmanager
def tab(browser, link):
    with browser.new_context(**SCREEN, has_touch=True) as context:
        desktop = Desktop(context.new_page(), link)
        desktop.open()
        yield desktop
        assert desktop.faults == []
