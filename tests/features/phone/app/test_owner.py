"""What an owner does from the phone: correct, delete, move, forget, approve and go back."""

import json

import pytest

from simulations.processes import wait_until
from soulchain import Soul
from soulchain.features.learning.api import BeliefClaim
from tests.features.phone.app.test_app import go_offline, go_online, readable
from tests.features.phone.app.test_no_text_is_lost import arrives
from tests.features.phone.app.test_real_souls import BROKEN_WORDS

pytestmark = pytest.mark.slow

GRAPH = "knowledge-graph.jsonl"
NEEDS_A_NODE = "That needs one of your computers"
MAY_LEAVE = "dispatchEvent(new Event('beforeunload', { cancelable: true }))"


def goes(laptop, path):
    wait_until(lambda: laptop.read(path) is None, f"{path} is gone from the laptop")


def tap_card(phone, text):
    phone.page.get_by_role("button").filter(has_text=text).first.tap()


def forget_elsewhere(laptop, phone, word):
    """From a note that the phone holds, and that nothing on its screen shows."""
    laptop.write(f"notes/{len(word)}.md", f"- kept\n- {word}\n")
    wait_until(lambda: word.encode() in readable(phone, laptop.words), "the phone has it")
    laptop.run("forget", word, "--yes")
    wait_until(lambda: word.encode() not in readable(phone, laptop.words), "the phone has erased it")
    phone.wait_in_step()


def confirm_forget(phone):
    button = phone.page.get_by_role("button", name="Forget for good")
    assert button.is_disabled()
    phone.page.get_by_label("this cannot be undone").tap()
    phone.check_accessibility()
    button.tap()
    phone.sees("Forgotten.")


def test_a_note_is_deleted_offline_and_what_needs_a_node_says_so(phone, laptop):
    laptop.write("notes/lynx.md", "# Lynx\r\n\r\n- tufts\r\n")
    phone.open_note("lynx")
    phone.sees("tufts")
    go_offline(phone, laptop)
    for tool in ("History", "Move…", "Forget…"):
        phone.tap(tool)
        phone.sees(NEEDS_A_NODE)
        phone.tap("Close")
    phone.tap("Delete")
    phone.no_longer_sees("tufts")
    phone.check_accessibility()
    phone.tap("Undo")
    phone.sees("tufts")
    phone.tap("Delete")
    go_online(phone, laptop)
    goes(laptop, "notes/lynx.md")

    phone.tap("Close")
    phone.go_to("Soul")
    phone.tap("Recent changes")
    tap_card(phone, "notes/lynx.md")
    phone.tap("History")
    phone.page.get_by_role("dialog", name="History").get_by_text("Created on laptop").tap()
    phone.tap("Go back to this version")
    arrives(laptop, "notes/lynx.md", "# Lynx\r\n\r\n- tufts\r\n")
    phone.tap("Undo")
    goes(laptop, "notes/lynx.md")


def test_a_memory_moves_to_another_tier_and_back(phone, laptop):
    old, new = (f"memories/{tier}/2026-03-01-ibis.md" for tier in ("episodic", "core"))
    laptop.write(old, "An ibis on the roof\n")
    phone.open_note("ibis")
    phone.check_accessibility()
    phone.tap("Move…")
    phone.page.get_by_label("New path").fill("memory/Walks.md")
    phone.tap("Move")
    phone.sees("There is a file memory/walks.md already")
    phone.tap("core")
    phone.check_accessibility()
    phone.tap("Move")
    arrives(laptop, new, "An ibis on the roof\n")
    goes(laptop, old)
    phone.tap("Undo")
    arrives(laptop, old, "An ibis on the roof\n")
    goes(laptop, new)
    phone.page.get_by_role("dialog").get_by_text(old, exact=True).wait_for()


def test_an_open_note_follows_a_move_and_closes_when_its_name_is_forgotten(phone, laptop):
    laptop.write("notes/marten.md", "# Pine\n\n- tracks\n")
    phone.open_note("marten")
    phone.tap("Edit")
    (laptop.folder / "notes/marten.md").rename(laptop.folder / "notes/sable.md")
    phone.sees("0 results")
    phone.field.fill("# Pine\n\n- tracks\n- a den\n")
    phone.finish("Done")
    phone.sees("was moved here from notes/marten.md")
    phone.sees("a den")
    arrives(laptop, "notes/sable.md", "# Pine\n\n- tracks\n- a den\n")

    laptop.run("forget", "sable", "--yes")
    phone.page.get_by_role("dialog").wait_for(state="detached")
    assert "sable" not in phone.page.content().replace("disable", "")


def test_a_forget_is_previewed_and_then_erases_on_both(phone, laptop):
    laptop.write_all({"notes/vole.md": "A vole at the bank\n", "notes/pin.md": "- tulip 4711 <b>x</b>\n- newts\n"})
    phone.open_note("vole")
    phone.tap("Forget…")
    phone.sees("This erases")
    assert laptop.read("notes/vole.md")
    confirm_forget(phone)
    goes(laptop, "notes/vole.md")

    phone.go_to("Soul")
    phone.tap("Forget a phrase…")
    phone.page.get_by_label("Words to forget").fill("Tulip 4711")
    phone.tap("Preview")
    phone.page.get_by_role("dialog").get_by_text("- tulip 4711 <b>x</b>").wait_for()
    assert "4711" in laptop.read("notes/pin.md")
    confirm_forget(phone)
    arrives(laptop, "notes/pin.md", "- newts\n")
    wait_until(lambda: b"tulip" not in readable(phone, laptop.words), "the phone has erased it")


def test_a_forget_empties_a_search_for_it(phone, laptop):
    phone.search("damson")
    forget_elsewhere(laptop, phone, "damson")
    assert phone.page.get_by_role("searchbox").input_value() == ""


def test_going_back_shows_the_difference_and_can_be_undone(phone, laptop):
    first, second = "# Stoat\n\n- brown\n-- dashes\n", "# Stoat\n\n- white in winter\n"
    laptop.write("notes/stoat.md", first)
    phone.open_note("stoat")
    phone.edit(lambda _: second)
    phone.tap("History")
    phone.sees("Edited on phone")
    phone.check_accessibility()
    tap_card(phone, "Created on laptop")
    phone.sees("dashes")
    assert phone.page.locator("ins").all_text_contents() == ["Added: - brown", "Added: -- dashes"]
    assert phone.page.locator("del").all_text_contents() == ["Removed: - white in winter"]
    phone.check_accessibility()
    phone.page.get_by_role("radio", name="What it changed").tap()
    phone.sees("Added: # Stoat")
    phone.tap("Go back to this version")
    arrives(laptop, "notes/stoat.md", first)
    phone.tap("Undo")
    arrives(laptop, "notes/stoat.md", second)


def test_a_fact_is_corrected_in_one_change_and_keeps_its_source(phone, laptop):
    def facts():
        return json.loads(laptop.read(GRAPH).splitlines()[-1])["observations"]

    def changes():
        return len(laptop.ask("log", laptop.folder / GRAPH)["changes"])

    old = ["keeps bees ^0a1b2c3d4e5f", "rows"]
    laptop.append(GRAPH, "\n" + json.dumps({"type": "entity", "name": "Ines", "entityType": "", "observations": old}))
    phone.go_to("Graph")
    phone.tap("Ines")
    before = changes()
    phone.tap("Correct: keeps bees")
    phone.page.get_by_label("What is true").fill('keeps "wasps"\nin the medlar tree')
    forget_elsewhere(laptop, phone, "medlar tree")
    phone.tap("Close")
    phone.sees("not saved")
    phone.check_accessibility()
    phone.tap("Save")
    wait_until(lambda: facts() == ['keeps "wasps" ^0a1b2c3d4e5f', "rows"], "the fact is corrected")
    assert changes() == before + 1
    phone.tap("Undo")
    phone.tap("Correct: rows")
    phone.tap("Delete")
    wait_until(lambda: facts() == old[:1], "the fact is deleted")
    phone.tap("Undo")
    wait_until(lambda: facts() == old, "both are back")

    phone.tap("Forget this entity…")
    phone.sees("This erases")
    confirm_forget(phone)
    wait_until(lambda: "Ines" not in laptop.read(GRAPH), "the entity is gone")


def test_a_belief_is_corrected_withdrawn_and_forgotten(phone, laptop):
    def believed():
        return [each.text for each in soul.about()]

    with Soul.open(home=laptop.home) as soul:
        soul.learn("I live in Bonn.", [BeliefClaim("I live in Bonn.", topic="home")])
        phone.go_to("Soul")
        phone.tap("Beliefs")
        phone.page.get_by_role("dialog").get_by_text("I live in Bonn").wait_for()
        phone.check_accessibility()
        phone.page.get_by_role("searchbox").fill("Paris")
        phone.page.get_by_role("dialog").get_by_text("I live in Bonn").wait_for(state="detached")
        phone.page.get_by_role("searchbox").fill("Bonn")
        phone.page.get_by_role("dialog").get_by_text("I live in Bonn").tap()
        phone.page.get_by_label("What is true").fill("I live in Lyon.\nby the quince tree")
        forget_elsewhere(laptop, phone, "quince")
        assert phone.page.get_by_label("What is true").input_value() == "I live in Lyon."
        assert not phone.page.evaluate(MAY_LEAVE)
        phone.tap("Save")
        phone.sees("Corrected.")
        assert (believed(), phone.page.evaluate(MAY_LEAVE)) == (["I live in Lyon."], True)
        phone.tap("Close")
        phone.page.get_by_role("searchbox").fill("")

        belief = phone.page.get_by_role("dialog").get_by_role("button", name="I live in Lyon")
        belief.tap()
        phone.tap("Delete")
        phone.sees("no longer believed")
        assert believed() == []
        phone.tap("Undo")
        belief.tap()
        assert believed() == ["I live in Lyon."]

        phone.tap("Forget…")
        phone.sees("This erases")
        confirm_forget(phone)
        assert believed() == []
    wait_until(lambda: not any(b"Lyon" in content for content in laptop.tree().values()), "no file holds it")


def test_a_proposal_is_approved_only_as_it_was_shown(phone, laptop):
    seed = laptop.read("SEED.md")
    laptop.write("SEED.md", seed.replace("stay_curious", "obey"))
    laptop.write("proposed/notes/plan.md", "- dig\n")
    phone.go_to("Soul")
    tap_card(phone, "changes the axioms")
    phone.page.locator("ins", has_text="obey").wait_for()
    phone.check_accessibility()
    phone.tap("Reject")
    arrives(laptop, "SEED.md", seed)

    tap_card(phone, "notes/plan.md")
    phone.sees("Added: - dig")
    phone.page.evaluate("document.documentElement.style.fontSize = '200%'")
    assert "Approve" not in phone.page.evaluate(BROKEN_WORDS)
    laptop.write("proposed/notes/plan.md", "- dig\n- sell the house\n")
    phone.page.get_by_text("- dig - sell the house").wait_for()
    phone.tap("Approve")
    phone.sees("has changed since it was shown")
    phone.sees("Added: - sell the house")
    assert laptop.read("notes/plan.md") is None
    phone.tap("Approve")
    arrives(laptop, "notes/plan.md", "- dig\n- sell the house\n")
    phone.no_longer_sees("Waiting for your approval")
