"""From nothing to a conversation, with no command but `soulchain app`."""

import json
import re
from urllib.request import ProxyHandler, build_opener

import pytest

from simulations.processes import Process, wait_until
from soulchain.net.invitation import Invitation, write_invitation
from soulchain_protocol.token import Token
from tests.companion.fake_openai import KEY, FakeOpenAi
from tests.companion.founding.test_drafting import draft_of
from tests.features.phone.app import rig as phones
from tests.frontends.app import rig

pytestmark = pytest.mark.slow

ANSWERS = [
    "Mira", "I am alone at sea a lot", "My freedom", "Old friends", "Tell me straight", "Tea, and then talk",
    "Never flatter me", "A taste of your own", "Write to my sister", "You are a dry-witted navigator", "Wren",
]  # fmt: skip
AXIOMS = [
    "Candour: I tell you straight when I think that you are wrong.",
    "Freedom: Your course is yours to set.",
    "Repair: After a quarrel I put the kettle on, and then we talk.",
    "Trust: I never flatter you.",
    "Discretion: I write to nobody <b>behind</b> your back.",
]


@pytest.fixture
def newcomer(tmp_path):
    with Process(tmp_path, "attic") as newcomer:
        yield newcomer


def begin(desktop, folder):
    desktop.is_at("Welcome")
    desktop.tap("Next")
    desktop.fill("Folder", str(folder))
    desktop.fill("This computer's name", "attic")
    desktop.tap("Next")


def answer(desktop, answers):
    for text in answers:
        question = desktop.page.get_by_role("heading", level=1).inner_text()
        desktop.page.get_by_role("textbox").fill(text)
        desktop.page.keyboard.press("Enter")
        desktop.no_longer_sees(question)


def test_from_nothing_to_a_conversation_that_goes_on_from_the_phone(playwright, browser, newcomer, tmp_path):
    with FakeOpenAi(KEY) as model, rig.running_app(newcomer) as app, rig.tab(browser, app.link) as desktop:
        desktop.is_at("Welcome")
        desktop.check_accessibility()
        desktop.tap("Next")
        desktop.fill("Folder", "~/new soul")
        desktop.fill("This computer's name", "attic")
        desktop.check_accessibility()
        desktop.tap("Next")
        desktop.sees("will be made")
        desktop.check_accessibility()
        folder = newcomer.home.parent / "new soul"
        assert not folder.exists()
        desktop.tap("Create the soul")

        desktop.is_at("Give it a voice")
        desktop.use_server(model.url, "a-wrong-key")
        desktop.sees("The server refused that key")
        assert newcomer.ask("model")["model"] is None
        desktop.fill("Key", KEY)
        desktop.tap("Test and use")
        desktop.sees("The test passed")
        desktop.check_accessibility()
        desktop.tap("Next")
        desktop.sees("I take that risk")
        desktop.check_accessibility()
        desktop.tap("Next")

        desktop.is_at("What should I call you?")
        answer(desktop, ANSWERS[:3])
        desktop.check_accessibility()
        desktop.is_at("Picture the two of us")
        desktop.page.keyboard.type("Old fri")
        wait_until(lambda: "Old fri" in (folder / ".founding.json").read_text(encoding="utf-8"), "the half is saved")
        desktop.page.once("dialog", lambda warning: warning.accept())  # unless the page has heard that by now
        desktop.page.reload()
        desktop.is_at("Picture the two of us")
        assert desktop.page.get_by_role("textbox").input_value() == "Old fri"
        desktop.tap("Back")
        desktop.is_at("What matters to you")
        assert desktop.page.get_by_role("textbox").input_value() == "My freedom"
        model.script.append(json.dumps(draft_of(AXIOMS)))
        answer(desktop, ANSWERS[2:])
        desktop.is_at("Is this who I am?")
        desktop.check_accessibility()
        desktop.fill("Axiom 4", "Trust: I never flatter you, even at dawn.")
        desktop.tap("Yes, found the soul")

        desktop.tap("Show the words")
        desktop.page.get_by_role("list", name="The 16 words").wait_for()
        words = " ".join(
            desktop.page.get_by_role("list", name="The 16 words").get_by_role("listitem").all_inner_texts()
        )
        desktop.check_accessibility()
        assert "even at dawn" in (folder / "SEED.md").read_text(encoding="utf-8")
        desktop.tick("I have written them down")
        desktop.tap("Next")

        desktop.page.get_by_text("Not on the network").click()
        desktop.tap("Serve it as localhost only")
        desktop.sees("Trust this computer, once")
        desktop.check_accessibility()
        url = desktop.page.get_by_text(re.compile(r"^https://localhost")).inner_text()
        setup_url = desktop.page.get_by_text(re.compile(r"^http://localhost")).inner_text()
        desktop.tap("Start talking")
        model.default = lambda body: "The ferry leaves at nine."
        desktop.say("When does the ferry leave?")
        desktop.sees("The ferry leaves at nine.")
        desktop.check_accessibility()
        assert not (newcomer.home / "souls/default/wizard.json").exists()

        with build_opener(ProxyHandler({})).open(setup_url.replace("/setup", "/soulchain.crt")) as certificate:
            (tmp_path / "soulchain.crt").write_bytes(certificate.read())
        phones.trust(tmp_path / "soulchain.crt", tmp_path / "phone")
        with playwright.chromium.launch(**phones.chromium(tmp_path / "phone")) as handset:
            phone = phones.Phone(handset.new_context(**phones.HANDSET).new_page(), url)
            phone.open()
            phone.pair(words)
            phone.sees("The ferry leaves at nine.")
            model.default = lambda body: "From the north pier."
            phone.page.get_by_label("Message", exact=True).fill("And from where?")
            phone.tap("Send")
            phone.sees("From the north pier.")
        desktop.sees("From the north pier.")
        assert any("And from where?" in each and "When does the ferry leave?" in each for each in model.prompts)


def test_it_is_left_and_resumed_and_touches_no_folder_before_the_word(browser, newcomer):
    newcomer.write_all({"MEMORY.md": "- likes tea\n", ".env": "SECRET=1\n"})
    before = newcomer.tree()
    with rig.running_app(newcomer) as app, rig.tab(browser, app.link) as desktop:
        desktop.choose("Deutsch")
        desktop.tap("Next")
        desktop.fill("Folder", str(newcomer.home))
        desktop.tap("Next")
        desktop.sees("where the token is kept")
        desktop.fill("Folder", f'"{newcomer.folder}"')
        desktop.tap("Next")
        desktop.sees("has 1 file")
        wait_until(lambda: '"soul"' in (newcomer.home / "souls/default/wizard.json").read_text(), "the step is noted")
    assert sorted(each.name for each in newcomer.folder.iterdir()) == [".env", "MEMORY.md"]
    with rig.running_app(newcomer) as app, rig.tab(browser, app.link) as desktop:
        desktop.sees("has 1 file")
        desktop.tap("Back")
        desktop.tap("Back")
        assert desktop.page.get_by_role("radio", name="Deutsch").is_checked()
        desktop.tap("Next")
        desktop.tap("Next")
        desktop.tap("Create the soul")
        desktop.tap("Go on with no model")
        desktop.sees("I take that risk")
        desktop.tap("Next")
        desktop.sees("has its character already")
        assert newcomer.tree() == before


def test_joining_shows_what_it_adds_and_never_the_words(browser, laptop, newcomer):
    address, _, peer = laptop.address.rpartition("/p2p/")
    invitation = write_invitation(Invitation(Token.parse(laptop.words), {peer: (address,)}))
    newcomer.write("notes/attic.md", "- a trunk\n")
    with rig.running_app(newcomer) as app, rig.tab(browser, app.link) as desktop:
        begin(desktop, newcomer.folder)
        desktop.choose("Join my soul")
        desktop.fill("The 16 words, or an invitation", laptop.words.rpartition(" ")[0])
        desktop.tap("Check the words")
        desktop.page.get_by_role("alert").wait_for()
        desktop.fill("The 16 words, or an invitation", invitation)
        desktop.tap("Check the words")
        desktop.sees("notes/attic.md")
        desktop.check_accessibility()
        assert not (newcomer.home / "souls/default/store.db").exists()
        desktop.tap("Join the soul")
        desktop.sees("In step with laptop")
        desktop.check_accessibility()
        wait_until(lambda: laptop.read("notes/attic.md") and newcomer.read("SEED.md"), "both have all")
        assert "16 words" not in desktop.page.get_by_role("navigation").inner_text()
