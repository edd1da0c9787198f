"""What an owner does, on a desktop. The screens are the phone's, and so are the tests that name no phone."""

import pytest

from simulations.processes import wait_until
from tests.features.phone.app import test_owner as on_the_phone
from tests.features.phone.app.test_no_text_is_lost import arrives
from tests.features.phone.app.test_owner import confirm_forget, goes

pytestmark = pytest.mark.slow


def forget_elsewhere(laptop, desktop, word):
    """The page holds no note, so this waits for the word to leave what is being typed."""
    field = desktop.page.get_by_role("dialog").locator("textarea")
    laptop.write(f"notes/{len(word)}.md", f"- kept\n- {word}\n")
    laptop.run("forget", word, "--yes")
    wait_until(lambda: word not in field.input_value(), "the field has lost it")


@pytest.mark.parametrize(
    "scenario",
    [
        on_the_phone.test_a_memory_moves_to_another_tier_and_back,
        on_the_phone.test_an_open_note_follows_a_move_and_closes_when_its_name_is_forgotten,
        on_the_phone.test_a_fact_is_corrected_in_one_change_and_keeps_its_source,
        on_the_phone.test_a_belief_is_corrected_withdrawn_and_forgotten,
        on_the_phone.test_a_proposal_is_approved_only_as_it_was_shown,
    ],
)
def test_as_on_the_phone(scenario, desktop, laptop, monkeypatch):
    monkeypatch.setattr(on_the_phone, "forget_elsewhere", forget_elsewhere)
    scenario(desktop, laptop)


def test_a_deletion_and_a_going_back_are_undone(desktop, laptop):
    first, second = "# Lynx\r\n\r\n- tufts\r\n", "# Lynx\r\n\r\n- spots\r\n"
    laptop.write("notes/lynx.md", first)
    desktop.open_note("lynx")
    desktop.edit(lambda text: text.replace("tufts", "spots"))
    desktop.tap("Delete")
    goes(laptop, "notes/lynx.md")
    desktop.tap("Undo")
    arrives(laptop, "notes/lynx.md", second)
    desktop.tap("History")
    desktop.page.get_by_role("button", name="Created on laptop").last.click()  # the undoing created it too
    desktop.tap("Go back to this version")
    arrives(laptop, "notes/lynx.md", first)
    desktop.tap("Undo")
    arrives(laptop, "notes/lynx.md", second)


def test_a_draft_stays_whole_through_a_move_and_a_forget(desktop, laptop):
    laptop.write("notes/otter.md", "- holt\r\n- the code is qx9902\r\n")
    desktop.open_note("otter")
    desktop.tap("Edit")
    desktop.field.wait_for()
    (laptop.folder / "notes/otter.md").rename(laptop.folder / "notes/mink.md")
    desktop.sees("0 results")
    laptop.run("forget", "qx9902", "--yes")
    desktop.sees("Something was forgotten")
    assert desktop.field.input_value() == "- holt\n"
    desktop.field.fill("- holt\n- spraint\n")
    desktop.finish("Done")
    desktop.page.get_by_role("dialog").get_by_text("spraint").wait_for()
    arrives(laptop, "notes/mink.md", "- holt\r\n- spraint\r\n")
    assert laptop.read("notes/otter.md") is None


def test_a_forget_is_previewed_and_then_leaves_the_page(desktop, laptop):
    laptop.write("notes/pin.md", "- tulip 4711 <b>x</b>\n- newts\n")
    desktop.go_to("Soul")
    desktop.tap("Forget a phrase…")
    desktop.fill("Words to forget", "Tulip 4711")
    desktop.tap("Preview")
    desktop.page.get_by_role("dialog").get_by_text("- tulip 4711 <b>x</b>").wait_for()
    confirm_forget(desktop)
    arrives(laptop, "notes/pin.md", "- newts\n")
    desktop.open_note("newts")
    assert "tulip" not in desktop.page.content().lower()
