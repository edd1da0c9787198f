"""The wizard's steps, asked directly. No node runs here."""

import pytest

from soulchain import Soul
from soulchain.base.errors import UserError
from soulchain.frontends.app.own_node import OwnNode
from soulchain.frontends.app.wizard.api import Choices
from soulchain.frontends.app.wizard.beginning import Beginning, suggest_folders
from soulchain.frontends.app.wizard.founding import PageInterview
from soulchain.node.config import load_options
from soulchain.node.visits import Visits
from soulchain.sync.home import Home


@pytest.fixture
def node(tmp_path):
    node = OwnNode(Home.find(None, tmp_path / "home"), [], [], None)
    node.backend = Visits(node.home)
    return node


@pytest.fixture
def choices(tmp_path):
    return Choices("soul", "English", str(tmp_path / "soul"), "attic")


def test_it_tells_of_the_dht_and_can_keep_to_the_lan(node, choices):
    wizard = Beginning(node)
    assert "public libp2p DHT" in wizard.state().about_the_dht
    wizard.make(choices, None, keeps_to_lan=True)
    assert load_options(node.home).discovery == {"lan"}


def test_the_words_are_shown_only_until_the_wizard_is_finished(node, choices):
    (wizard := Beginning(node)).make(choices, None, keeps_to_lan=False)
    assert " ".join(wizard.words().words) == node.soul().token()
    wizard.finish()
    wizard.keep(choices)
    assert wizard.state() is None
    with pytest.raises(UserError, match="soulchain token"):
        wizard.words()


def test_a_soul_that_a_command_has_made_meanwhile_ends_the_wizard(node, choices):
    (wizard := Beginning(node)).keep(choices)
    Soul.init(choices.folder, home=node.home.root).close()
    assert wizard.state() is None


def test_another_souls_folder_can_only_be_joined_with_its_words(node, choices, tmp_path):
    with (
        Soul.init(choices.folder, home=tmp_path / "theirs") as theirs,
        Soul.init(tmp_path / "b", home=tmp_path / "c") as other,
    ):
        words, other_words, credential = theirs.token(), other.token(), theirs.keeper_credential()
    wizard = Beginning(node)
    assert wizard.survey(choices.folder, "attic", None).is_of_a_soul
    for given, refusal in ((None, "another soul"), (other_words, "another soul"), (credential, "for a keeper")):
        with pytest.raises(UserError, match=refusal):
            wizard.make(choices, given, keeps_to_lan=False)
    assert not node.home.has_soul
    assert wizard.survey(choices.folder, "attic", words).taken == ["SEED.md"]


def test_folders_are_suggested_as_they_are_typed(tmp_path):
    for name in ("garden", "gate", ".git", "shed"):
        (tmp_path / "all" / name).mkdir(parents=True)
    assert suggest_folders(str(tmp_path / "all/ga")) == [str(tmp_path / "all" / name) for name in ("garden", "gate")]
    assert suggest_folders(str(tmp_path / "none/\0/ga")) == []


def test_a_draft_that_a_forget_has_overtaken_is_not_written_back(node, choices):
    Beginning(node).make(choices, None, keeps_to_lan=False)
    (interview := PageInterview(node)).open("deutsch")
    interview.answer("value", "Mein Boot Zephyrine")
    seen = interview.draft(is_in_own_words=False)
    assert (seen.code, "Zephyrine" in seen.axioms[0]) == ("de", True)
    node.soul().forget("Zephyrine", confirm=True)
    now = interview.revise("Wren", seen.identity, seen.axioms, seen.notes, is_approved=True)
    assert (now.is_outdated, now.obstacle, "Zephyrine" in str(now)) == (True, "", False)
