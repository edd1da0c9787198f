"""A desktop: `soulchain app` as a real process, and a tab of headless Chromium that is given its link."""

import re
import signal
import subprocess
from contextlib import contextmanager

from tests.features.phone.app import rig

SCREEN = {"viewport": {"width": 1200, "height": 800}, "reduced_motion": "reduce"}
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
    with subprocess.Popen(
        command, env=laptop.environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    ) as app:
        try:
            app.link = next(found[0] for line in app.stdout if (found := re.search(r"http://\S+", line)))
            yield app
        finally:
            app.send_signal(signal.SIGTERM)
            app.wait()
            if not laptop.node:
                laptop.attempt("stop")


class Desktop(rig.Phone):
    """The same handling as a phone's, with a mouse. Its context needs `has_touch` for the methods that it inherits."""

    def tap(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def go_to(self, tab):
        self.page.get_by_role("navigation").get_by_role("link", name=tab).click()

    def wait_in_step(self):
        self.page.get_by_role("status").get_by_text("Node running").first.wait_for()

    def fill(self, label, text):
        self.page.get_by_label(label).fill(text)


@contextmanager
def tab(browser, link):
    with browser.new_context(**SCREEN, has_touch=True) as context:
        desktop = Desktop(context.new_page(), link)
        desktop.open()
        yield desktop
        assert desktop.faults == []
