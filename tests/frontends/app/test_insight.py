"""The desktop's brain, timeline, health and cost."""

import re

import pytest

from simulations.processes import wait_until
from soulchain import Soul
from soulchain.features.companion.api import SetModel
from tests.companion.fake_openai import FakeOpenAi, Reply
from tests.features.phone.app.rig import PATIENCE_MS

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"


def shows(locator, text):
    from playwright.sync_api import expect

    expect(locator).to_have_text(text, timeout=PATIENCE_MS)


def choose(desktop, name):
    desktop.page.get_by_role("main").get_by_role("button", name=name).first.click()


def confirm(desktop, button):
    desktop.tap(button)
    desktop.page.get_by_role("dialog").wait_for(state="detached")


def fits_with_large_text(desktop):
    desktop.page.evaluate("document.documentElement.style.fontSize = '200%'")
    try:
        return desktop.page.get_by_role("main").evaluate("(main) => main.scrollWidth <= main.clientWidth")
    finally:
        desktop.page.evaluate("document.documentElement.style.fontSize = ''")


def test_the_brain_and_the_cost_are_empty_until_a_real_answer_and_then_show_it(desktop, laptop):
    page = desktop.page
    desktop.go_to("Cost")
    desktop.sees("This computer has no model")
    desktop.sees("no tokens spent in the last 30 days")
    desktop.go_to("Brain")
    desktop.sees("No device with a model is in reach")
    page.get_by_role("button", name="Voice", exact=True).wait_for()

    with FakeOpenAi() as model, Soul.open(home=laptop.home) as soul:
        model.script += [Reply(calls=[("recall", {"query": "peas"})]), "In February."]
        model.default = Reply("{}", usage=(1, 1))
        soul._ask(SetModel(model.setup(daily_tokens=100_000)))
        soul.say("When do I sow peas?")
        for region in ("Hearing", "Recall", "Tools", "Voice"):
            page.get_by_role("button", name=f"{region}, lit").wait_for()
        page.get_by_role("button", name="Tasks", exact=True).wait_for()
        desktop.sees("Thinks on laptop")
        page.get_by_role("button", name="Voice").press("Enter")
        shows(
            page.get_by_role("list", name="Events").get_by_role("listitem"),
            [re.compile("^Answered"), re.compile("^Began")],
        )
        assert fits_with_large_text(desktop)
        desktop.check_accessibility()

        desktop.go_to("Cost")
        desktop.sees("of 100,000 tokens")
        soul.drop_model()
    shows(page.get_by_role("list", name="By kind of work").get_by_role("listitem").first, "Conversation 200")
    page.get_by_text("The figures by day").click()
    shows(page.get_by_role("row", name="Today").get_by_role("cell").nth(1), "200")
    assert fits_with_large_text(desktop)
    desktop.check_accessibility()


def test_the_brain_says_when_the_node_has_stopped_and_goes_on_with_the_next(desktop, laptop):
    desktop.go_to("Brain")
    desktop.page.get_by_role("button", name="Sync").wait_for()
    laptop.stop()
    desktop.page.get_by_role("main").get_by_role("alert").wait_for()
    laptop.start()
    laptop.write("notes/after.md", "again\n")
    desktop.sees("Saved notes/after.md")
    desktop.page.get_by_role("button", name="Memory, lit").wait_for()
    desktop.check_accessibility()


def test_the_timeline_shows_a_change_and_restores_the_file(desktop, laptop):
    with Soul.open(home=laptop.home) as soul:
        for text in ("- oars\n", f"- oars\n{MARKUP}\n", "- sails\n"):
            soul.write("notes/boat.md", text)
    desktop.go_to("Timeline")
    desktop.page.get_by_role("button", name="notes/boat.md").nth(1).click()
    shows(desktop.page.locator("main ins, main del"), [f"Added: {MARKUP}"])
    desktop.check_accessibility()
    desktop.tap("Restore the file as it was before")
    shows(desktop.page.get_by_role("dialog").locator("ins, del"), ["Removed: - sails", "Added: - oars"])
    assert laptop.read("notes/boat.md") == "- sails\n"
    confirm(desktop, "Change 1 file")
    wait_until(lambda: laptop.read("notes/boat.md") == "- oars\n", "the file is restored")
    assert fits_with_large_text(desktop)
    desktop.check_accessibility()


def test_a_deleted_file_comes_back_by_keyboard_alone(desktop, laptop):
    page = desktop.page
    with Soul.open(home=laptop.home) as soul:
        soul.write("notes/gone.md", "--- not a heading\n")
        soul.delete("notes/gone.md")
    desktop.go_to("Timeline")
    (entry := page.get_by_role("button", name="notes/gone.md").first).press("Enter")
    shows(page.locator("main del"), "Removed: --- not a heading")
    page.keyboard.press("Escape")
    assert entry.evaluate("(it) => it === document.activeElement")
    for key in ("Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    shows(page.get_by_role("dialog").locator("ins"), "Added: --- not a heading")
    page.get_by_role("button", name="Change 1 file").press("Enter")
    wait_until(lambda: laptop.read("notes/gone.md") == "--- not a heading\n", "the file is back")
    desktop.sees("The rollback has changed 1 file")
    desktop.check_accessibility()


def test_a_rollback_to_a_snapshot_is_previewed_and_can_be_undone(desktop, laptop):
    def files():
        return laptop.read("notes/kept.md"), laptop.read("notes/later.md")

    with Soul.open(home=laptop.home) as soul:
        soul.write("notes/kept.md", "before\n")
        desktop.go_to("Timeline")
        desktop.tap("Take a snapshot")
        desktop.fill("Name", "spring")
        confirm(desktop, "Take it")
        soul.write("notes/kept.md", "after\n")
        soul.write("notes/later.md", "new\n")
    choose(desktop, "spring")
    desktop.tap("Roll the soul back to here")
    shows(desktop.page.get_by_role("dialog").locator("h3, summary"), [
        "Deleted (1)", "notes/later.md", "Put back as they were (1)", "notes/kept.md"
    ])  # fmt: skip
    desktop.check_accessibility()
    confirm(desktop, "Change 2 files")
    wait_until(lambda: files() == ("before\n", None), "the soul is rolled back")
    desktop.go_to("Brain")
    desktop.go_to("Timeline")
    desktop.tap("Undo")
    confirm(desktop, "Change 2 files")
    wait_until(lambda: files() == ("after\n", "new\n"), "the rollback is undone")
    desktop.check_accessibility()


def test_what_is_forgotten_leaves_the_timeline(desktop, laptop):
    with Soul.open(home=laptop.home) as soul:
        soul.write("notes/quokka.md", "a wallaby\n")
        desktop.go_to("Timeline")
        choose(desktop, "notes/quokka.md")
        desktop.sees("a wallaby")
        soul.forget(path="notes/quokka.md", confirm=True)
    desktop.no_longer_sees("a wallaby")
    desktop.sees("Choose a change")
    desktop.no_longer_sees("quokka")
    desktop.check_accessibility()


def test_health_charts_a_drift_and_rolls_it_back(desktop, laptop):
    page, seed = desktop.page, laptop.read("SEED.md")
    desktop.go_to("Health")
    desktop.sees("There is no test yet")
    with Soul.open(home=laptop.home) as soul:
        memory = soul.health().dimensions[0]
        desktop.sees(memory.measured)
        desktop.sees("Draft the test above, and then run it.")
        assert "soulchain" not in page.get_by_role("main").inner_text()
        desktop.tap("Draft the test")
        desktop.tap("Run the test")
        desktop.sees("The figures of 1 run")
        soul.write("SEED.md", seed.replace("voice:dry", "voice:gushing"))
    desktop.tap("Run the test")
    desktop.sees(re.compile("Below the baseline: voice. Changed since .*: SEED.md"))
    page.get_by_text("The figures of 2 runs").click()
    shows(page.locator("tbody td:nth-of-type(2)"), ["0% (baseline 100%, fallen)", "100% (the baseline)"])
    assert fits_with_large_text(desktop)
    desktop.check_accessibility()
    desktop.tap("Preview a rollback")
    shows(page.get_by_role("dialog").locator("ins"), re.compile("voice:dry"))
    confirm(desktop, "Roll back")
    desktop.no_longer_sees("It has drifted")
    wait_until(lambda: "voice:dry" in laptop.read("SEED.md"), "the seed is back")
    desktop.check_accessibility()
