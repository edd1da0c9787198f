"""A phone and two real nodes, each with a name and an authority of its own."""

import subprocess
from contextlib import contextmanager

import pytest

from simulations.processes import Process, wait_until
from tests.features.phone.app import rig, wren
from tests.features.phone.app.test_no_text_is_lost import arrives

pytestmark = pytest.mark.slow


@pytest.fixture
def open_phone(tmp_path):
    """Starts the browser anew, with the same storage. It reads whom to trust only as it starts."""
    if reason := rig.what_is_missing():
        pytest.skip(reason)
    from playwright.sync_api import sync_playwright

    options = rig.chromium(tmp_path / "phone")
    options["args"] = [flag.replace("MAP * ", "MAP server.test 127.0.0.1, MAP * ") for flag in options["args"]]

    @contextmanager
    def opened(url):
        with playwright.chromium.launch_persistent_context(tmp_path / "profile", **options, **rig.HANDSET) as context:
            phone = rig.Phone(context.new_page(), url)
            phone.open()
            yield phone
            assert phone.faults == []

    with sync_playwright() as playwright:
        yield opened


def test_the_phone_goes_on_with_another_node_once_it_trusts_that(tmp_path, open_phone):
    with Process(tmp_path, "laptop") as laptop, Process(tmp_path, "server") as server:
        laptop.write_all(wren.FILES)
        server.join(words := laptop.init())
        laptop.start()
        server.start(laptop)
        url = rig.serve(laptop, tmp_path / "phone")

        with open_phone(url) as phone:
            phone.pair(words)
            phone.wait_in_step()
            phone.wait_until_kept_for_offline_use()  # with the headers of a time when no other node served the app
            site = server.ask("pair", "--local", "--host", "server.test", "--port", "0")
            phone.go_to("Devices")
            phone.sees('run "soulchain pair" on server, and do only step 1')
            phone.check_accessibility()
            laptop.run("pair", "--off")
            phone.sees("Offline")

        trust = ["-A", "-n", "server", "-t", "C,,", "-i", site["ca_file"]]
        subprocess.run(["certutil", "-d", f"sql:{tmp_path}/phone/.pki/nssdb", *trust], check=True)
        laptop.stop()
        with open_phone(url) as phone:
            phone.go_to("Devices")
            phone.page.get_by_role("listitem").filter(has_text="server").get_by_text("connected").wait_for()
            phone.open_note("canal")
            phone.edit(lambda text: text + "- By the lock\n")
            arrives(server, wren.WALKS, wren.FILES[wren.WALKS] + "- By the lock\n")
            phone.tap("History")
            phone.sees("Edited on phone")
            phone.tap("Close")
            phone.tap("Close")

            # The laptop comes back, and is then the device that is lost: it keeps the old words.
            laptop.start(server)
            laptop.run("pair")
            phone.go_to("Devices")
            phone.sees(f"In reach at {url.removesuffix('/')}")
            server.stop()
            phone.page.get_by_role("listitem").filter(has_text="laptop").get_by_text("connected").wait_for()
            words = server.ask("rotate", "--yes")["token"]
            server.start()
            phone.capture("Not for the thief", "Fact")
            phone.sees("Refused · 1 file not sent")
            phone.page.reload()
            phone.sees("Refused · 1 file not sent")

            phone.go_to("Devices")
            phone.tap("Enter new words")
            phone.page.get_by_label("Your words").fill(words)
            phone.tap("Join")
            phone.wait_in_step()
            wait_until(lambda: any(b"the thief" in each for each in server.tree().values()), "the server has it")
            assert not any(b"the thief" in each for each in laptop.tree().values())
