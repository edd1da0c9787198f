"""The phone's screens on a desktop, where the node does all the reading and writing."""

import pytest

from simulations.processes import Process, wait_until
from soulchain import Soul
from soulchain.features.files.api import ReadFile, WriteFile
from tests.features.phone.app.test_real_souls import BROKEN_WORDS
from tests.frontends.app import rig

pytestmark = pytest.mark.slow


def test_every_screen_opens_and_is_accessible(desktop):
    desktop.go_to("Soul")
    desktop.sees("Wren")
    for link in desktop.page.get_by_role("navigation").get_by_role("link").all():
        link.click()
        desktop.page.get_by_role("heading", level=1).wait_for(state="attached")
        desktop.check_accessibility()


def test_large_text_leaves_a_screen_the_whole_height(desktop):
    page, size = desktop.page, desktop.page.viewport_size
    page.set_viewport_size({side: pixels // 2 for side, pixels in size.items()})  # as 200 % zoom gives
    try:
        for link in page.get_by_role("navigation").get_by_role("link").all():
            link.click()
            page.get_by_role("heading", level=1).wait_for(state="attached")
            room = page.get_by_role("main").evaluate("(it) => [it.clientHeight, it.scrollWidth - it.clientWidth]")
            assert room == [size["height"] // 2, 0], link.inner_text()
        assert "Remember" not in page.evaluate(BROKEN_WORDS)
    finally:
        page.set_viewport_size(size)


def test_an_edit_undoes_nothing_that_came_meanwhile_and_keeps_the_line_ends(desktop, laptop):
    laptop.write("notes/beds.md", "- quince\r\n- dig\r\n")
    desktop.open_note("quince")
    desktop.tap("Edit")
    desktop.field.wait_for()
    laptop.append("notes/beds.md", "- water\r\n")
    laptop.run("cat", "notes/beds.md")
    desktop.field.fill("- quince\n- sow\n- dig\n")
    desktop.finish("Done")
    wait_until(lambda: laptop.read("notes/beds.md") == "- quince\r\n- sow\r\n- dig\r\n- water\r\n", "both are there")


def test_a_choice_in_a_conflict_can_be_undone(desktop, laptop):
    with Soul.open(home=laptop.home) as soul:
        soul.write("notes/hour.md", "Meet at noon.\n")
        _, version = soul._ask(ReadFile("notes/hour.md"))
        for hour in (b"one", b"two"):
            soul._ask(WriteFile("notes/hour.md", b"Meet at %s.\n" % hour, version))
        both = soul.read("notes/hour.md")
        desktop.go_to("Devices")
        keep = desktop.page.get_by_role("button", name="Keep", exact=True).first
        keep.click()
        wait_until(lambda: laptop.read("notes/hour.md") == "Meet at one.\n", "the choice is written")
        desktop.tap("Undo")
        wait_until(lambda: soul.read("notes/hour.md") == both and soul.conflicts(), "the conflict is back")
        keep.click()
        wait_until(lambda: not soul.conflicts(), "it is resolved again")


def test_what_was_typed_outlasts_the_tab(desktop, laptop):
    laptop.write("notes/pond.md", "- medlar\n")
    desktop.open_note("medlar")
    desktop.tap("Edit")
    desktop.field.wait_for()
    laptop.run("freeze")
    desktop.field.fill("- medlar\n- newts\n")
    desktop.sees("Not saved")
    desktop.page.reload()
    desktop.go_to("Devices")
    desktop.sees("Drafts that could not be saved")
    laptop.run("thaw")
    wait_until(lambda: laptop.read("notes/pond.md") == "- medlar\n- newts\n", "the draft is saved")


def test_what_is_typed_while_the_node_is_away_is_saved_when_it_returns(desktop, laptop):
    laptop.write("notes/shed.md", "- sorrel\n")
    desktop.open_note("sorrel")
    desktop.tap("Edit")
    desktop.field.wait_for()
    laptop.stop()
    desktop.sees("Node stopped")
    desktop.field.fill("- sorrel\n- rake\n")
    desktop.sees("Not saved")
    laptop.start()
    wait_until(lambda: laptop.read("notes/shed.md") == "- sorrel\n- rake\n", "the text is saved")


def test_a_forget_reaches_the_open_editor_and_the_capture(desktop, laptop):
    laptop.write("notes/gate.md", "- lovage\n- the code is zq4471\n")
    desktop.tap("Remember")
    desktop.fill("What to remember", "oil the hinge\nzq4471 opens it")
    desktop.tap("Close")
    desktop.open_note("lovage")
    desktop.tap("Edit")
    desktop.field.fill("- lovage\n- the code is zq4471\n- paint\n")
    laptop.run("forget", "zq4471", "--yes")
    desktop.sees("Something was forgotten")
    desktop.field.fill(desktop.field.input_value() + "- sand\n")
    desktop.finish("Done")
    wait_until(lambda: laptop.read("notes/gate.md") == "- lovage\n- paint\n- sand\n", "the rest is saved")
    desktop.page.reload()
    desktop.tap("Remember")
    assert desktop.page.get_by_label("What to remember").input_value().strip() == "oil the hinge"


def test_the_page_asks_for_the_passphrase_and_starts_the_node_again(browser, tmp_path):
    with Process(tmp_path, "attic") as attic:
        Soul.init(attic.folder, home=attic.home, passphrase="open sesame").close()
        with rig.running_app(attic) as app, rig.tab(browser, app.link) as desktop:
            desktop.fill("The soul's passphrase", "open barley")
            desktop.tap("Start the node")
            desktop.sees("The node did not start")
            desktop.check_accessibility()
            for _ in range(2):
                desktop.fill("The soul's passphrase", "open sesame")
                desktop.tap("Start the node")
                desktop.wait_in_step()
                attic.run("stop")
                desktop.go_to("Devices")


def test_the_browser_keeps_nothing_of_the_soul(desktop):
    desktop.go_to("Soul")
    desktop.sees("Wren")
    assert desktop.stored() == []
    assert desktop.page.evaluate("Object.keys(sessionStorage)") == ["key"]
    assert desktop.page.evaluate("navigator.serviceWorker.getRegistrations()") == []
