"""The founding, on simulated devices, with a scripted user."""

import json
from contextlib import nullcontext, suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulchain import Soul, UserError
from soulchain.companion.founding.interview import Interview
from soulchain.companion.founding.notes import InterviewNotes, notes_of
from soulchain.companion.founding.rendering import soul_files
from soulchain.companion.founding.wording import ENGLISH, GERMAN
from soulchain.companion.mind.founding import Character
from soulchain.companion.mind.model import ModelError, ModelFault
from soulchain.features.founding.api import FoundSoul, GetFounding
from soulchain.features.heartbeat.task import SEED_BLOCKS, SEED_BYTES_ADVISED
from soulchain.node.starter_seed import starter_seed
from soulchain.testing import Simulation
from soulchain_crdt.seed.reading import read_seed
from tests.properties import examples

NOW = datetime(2026, 3, 2, 9, 30, tzinfo=UTC)
STARTER = starter_seed(NOW).decode()
ANSWERS = [
    "Ada", "I work alone at sea", "Keeping my word",  "Old friends",
    "Tell me straight", "Tea, and then talk", "Never flatter me",
    "A taste of your own", "Write to my sister", "You are a dry-witted navigator", "Wren",
]  # fmt: skip
DRAFT = Character("I am a navigator.", tuple(f"Rule {word}: I keep to {word}." for word in "abcdef"))


class User:
    """Gives its answers in turn, and then presses Ctrl-C. A function among them is something done meanwhile."""

    def __init__(self, answers):
        self.answers, self.asked, self.told, self.seen = list(answers), [], [], []

    def ask(self, question, *, hint="", typed=""):
        self.asked.append(question)
        while self.answers and callable(self.answers[0]):
            self.answers.pop(0)()
        if not self.answers:
            raise KeyboardInterrupt
        return self.answers.pop(0)

    def tell(self, text):
        self.told.append(text)

    heading = tell

    def present(self, name, character):
        self.seen.append(character)

    def waiting(self, text):
        return nullcontext()


class Scripted:
    label = "scripted"

    def __init__(self, *drafts):
        self.drafts = list(drafts)

    def draft(self, notes, rejected):
        if isinstance(draft := self.drafts.pop(0), BaseException):
            raise draft
        return draft

    def translate(self, questions, language):
        return [f"{language}: {question}" for question in questions]


def interview(device, *answers, drafter=None):
    user = User(answers)
    user.is_founded = Interview(device.call, user, drafter, lambda: NOW).run("en")
    return user


def axioms_in(device):
    return tuple(entry.value for entry in read_seed(device.soul.read("SEED.md").decode()).blocks["KERN"])


@pytest.fixture
def simulation():
    return Simulation()


@pytest.fixture
def laptop(simulation):
    laptop = simulation.add("laptop", {"SEED.md": STARTER})
    simulation.settle()
    return laptop


def test_the_approved_draft_becomes_the_soul_of_every_device_though_the_axioms_are_guarded(simulation, laptop):
    server = simulation.add("server")
    simulation.settle()
    assert laptop.soul.settings()["guard-axioms"] == "on"
    assert interview(laptop, "", *ANSWERS, "yes", drafter=Scripted(DRAFT)).is_founded
    simulation.settle()
    assert axioms_in(server) == DRAFT.axioms
    assert server.soul.status().proposals == server.soul.status().conflicts == []
    pages = ("CORE", "CONSCIOUSNESS", "SHADOW", "MANIFEST", "GROWTH", "DREAMS", "EVOLUTION", "GARDEN", "INTERESTS")
    assert set(server.soul.files()) == {
        *("SEED.md", "SOUL.md", ".language", "memories/INDEX.md", "heartbeat/2026-03-02.md"),
        *("memories/episodic/2026-03-02-founding.md", *(f"soul/{page}.md" for page in pages)),
    }
    assert laptop.folder.read("SOUL.md") == server.folder.read("SOUL.md") == "# Wren\n\nI am a navigator.\n"
    assert "at sea" in server.soul.recall("work alone")[0].text
    laptop.folder.write("SEED.md", laptop.folder.read("SEED.md").replace("Rule a", "Rule z"))
    simulation.settle()
    assert axioms_in(server) == DRAFT.axioms, "the new axioms are guarded"


def test_a_german_soul_gets_the_german_layout(simulation, laptop):
    user = interview(laptop, "deutsch", *ANSWERS, "ja")
    simulation.settle()
    assert user.asked[1:-1] == [question.text for question in GERMAN.questions]
    assert laptop.folder.read(".language") == "lang:de"
    assert "in deinen Worten: „Tell me straight“" in laptop.folder.read("seele/KERN.md")
    assert {"seele/TRAEUME.md", "erinnerungen/INDEX.md"} <= set(laptop.soul.files())
    assert not [path for path in laptop.soul.files() if path.startswith(("soul/", "memories/"))]


def test_another_language_gets_translated_questions_and_is_named_in_the_seed(laptop):
    user = interview(laptop, "Français", *ANSWERS, "yes", drafter=Scripted(DRAFT))
    assert user.asked[1:-1] == [f"Français: {question.text}" for question in ENGLISH.questions]
    assert "language:Français" in laptop.soul.read("SEED.md").decode()


@pytest.mark.parametrize(
    "drafter",
    [
        None,
        Scripted(Character("", ())),
        Scripted(Character("I am.", DRAFT.axioms[:4])),
        Scripted(ModelError(ModelFault.SETUP, "The key is wrong.")),
        Scripted(KeyboardInterrupt()),
    ],
)
def test_without_a_usable_model_the_users_own_words_make_the_axioms(laptop, drafter):
    assert interview(laptop, "", *ANSWERS, "y", drafter=drafter).is_founded
    assert len(axioms_in(laptop)) == 7
    assert axioms_in(laptop)[-1] == 'What I never do, in your words: "Write to my sister"'


def test_a_user_who_skips_every_question_gets_there_too(laptop):
    assert interview(laptop, "", *[""] * len(ANSWERS), "yes", drafter=Scripted()).is_founded
    assert axioms_in(laptop) == ENGLISH.usual_axioms


def test_the_draft_can_be_edited_and_drafted_again(laptop):
    other = Character("I am a pilot.", DRAFT.axioms[::-1])
    choices = ["d", "d", "1", "Mine: {I} keep | this", "-2", "-2", "yes", "+", "Last: one", "i", "I am me.", "yes"]
    user = interview(laptop, "", *ANSWERS, *choices, drafter=Scripted(DRAFT, other, Character("", ())))
    assert user.seen[:3] == [DRAFT, other, other]
    assert "A soul has 5 to 7 axioms." in user.told
    assert axioms_in(laptop) == user.seen[-1].axioms == ("Mine: (I) keep / this", *other.axioms[3:], "Last: one")
    assert "identity:I am me." in laptop.soul.read("SEED.md").decode()


def test_an_edit_that_is_too_long_is_asked_for_again_and_not_cut(laptop):
    user = interview(laptop, "", *ANSWERS, "1", "long " * 200, "Short: enough", "yes")
    assert any("too long" in line for line in user.told)
    assert axioms_in(laptop)[0] == "Short: enough"


def test_it_goes_on_after_a_crash_and_on_another_device(simulation, laptop):
    server = simulation.add("server")
    assert not interview(laptop, "", *ANSWERS[:4]).is_founded
    laptop.lose_power()
    laptop.start()
    assert interview(laptop, *ANSWERS[4:], drafter=Scripted(DRAFT)).asked[0] == ENGLISH.questions[4].text
    simulation.settle()
    assert interview(server, "yes").is_founded
    assert axioms_in(server) == DRAFT.axioms


def test_a_forgotten_answer_is_gone_and_is_asked_for_again_even_while_the_draft_is_shown(simulation, laptop):
    def forget():
        laptop.soul.forget("my sister", confirm=True)
        simulation.settle()
        assert b"sister" not in b"".join(laptop.folder.files().values())

    user = interview(laptop, "", *ANSWERS, forget, "yes", "Lie to me", "yes")
    simulation.settle()
    assert user.is_founded
    assert user.asked.count(ENGLISH.questions[8].text) == 2
    assert b"sister" not in b"".join(laptop.folder.files().values())
    assert "Lie to me" in axioms_in(laptop)[-1]


def test_a_secret_is_masked_before_it_is_kept(simulation, laptop):
    user = interview(laptop, "", "Ada", "x", "my password is hunter2-X9!", *ANSWERS[3:])
    simulation.settle()
    assert 'Replaced by "[secret]": password.' in user.told
    assert json.loads(laptop.folder.read(".founding.json"))["value"].startswith("my password is [secret]")
    assert b"hunter2" not in b"".join(laptop.folder.files().values())


@pytest.mark.parametrize(
    "files",
    [
        {"SEED.md": STARTER.replace("care", "wit")},
        {"SEED.md": STARTER + "a line\n"},
        {"SEED.md": ""},
        {"seele/KERN.md": "1. Mut\n"},
        {"SEED.md": STARTER, "soul/CORE.md": "1. wit\n"},
        {"SOUL.md": "I am Claw\n", "AGENTS.md": "rules\n"},
        {"workspace-wren/IDENTITY.md": "Name: Wren\n"},
        {"MEMORY.md": "- likes tea\n"},
        {"projects/boat/memory/MEMORY.md": "- likes tea\n"},
    ],
)
def test_an_existing_soul_is_refused(simulation, files):
    device = simulation.add("laptop", files)
    simulation.settle()
    with pytest.raises(UserError, match="exists already"):
        interview(device, "", *ANSWERS, "yes")
    assert set(device.soul.files()) == set(files)


def test_a_change_to_the_starter_seed_that_awaits_approval_counts_as_a_soul(simulation, laptop):
    server = simulation.add("server")
    simulation.settle()
    server.folder.write("SEED.md", STARTER.replace("care", "wit"))
    simulation.settle()
    assert laptop.folder.read("SEED.md") == STARTER
    assert "exists already" in laptop.call(GetFounding()).obstacle


@pytest.mark.parametrize("files", [None, {"notes.md": "- dig\n"}])
def test_a_device_that_has_joined_and_not_synced_is_refused(shell, tmp_path, files):
    words = shell("laptop").ask("init", tmp_path / "first")["token"]
    (folder := tmp_path / "second").mkdir()
    for path, text in (files or {}).items():
        (folder / path).write_text(text)
    for name, place in (("server", None), ("desktop", folder)):
        Soul.join(words, place, home=shell(name).home).close()
        assert "yet to receive the soul" in shell(name).refusal("found")


def test_a_seed_that_arrives_during_the_interview_stays(simulation):
    laptop, server = simulation.add("laptop", {"notes.md": "- dig\n"}), simulation.add("server")
    simulation.settle()

    def arrive():
        server.folder.write("SEED.md", "@KERN{1:wit}\n")
        simulation.settle()

    with pytest.raises(UserError, match="exists already"):
        interview(laptop, "", *ANSWERS, arrive, "yes")
    assert axioms_in(laptop) == ("wit",)
    assert set(laptop.soul.files()) == {"notes.md", "SEED.md", ".founding.json"}


def test_files_that_are_there_stay(simulation, laptop):
    laptop.folder.write("soul/INTERESTS.md", "- boats\n")
    laptop.folder.write("heartbeat/2026-03-02.md", "# Heartbeat\n\n## 08:00\n- alive\n")
    assert interview(laptop, "", *ANSWERS, "yes").is_founded
    simulation.settle()
    assert laptop.folder.read("soul/INTERESTS.md") == "- boats\n"
    assert laptop.folder.read("heartbeat/2026-03-02.md").startswith("# Heartbeat\n\n## 08:00\n- alive\n\n## 09:30")


def test_nothing_is_written_if_one_file_cannot_be(simulation, laptop):
    laptop.folder.write(".soulignore", "soul/GARDEN.md\n")
    simulation.settle()
    with pytest.raises(UserError, match=r"GARDEN\.md is ignored"):
        interview(laptop, "", *ANSWERS, "yes")
    simulation.settle()
    assert laptop.soul.read("SEED.md").decode() == laptop.folder.read("SEED.md") == STARTER
    assert set(laptop.soul.files()) == {"SEED.md", ".soulignore", ".founding.json"}
    laptop.folder.delete(".soulignore")
    simulation.settle()
    assert interview(laptop, "yes").is_founded


@pytest.mark.slow
@pytest.mark.parametrize("steps", [0, 1, 2, 3, 5, 9, 20, 50])
def test_a_power_cut_while_it_writes_leaves_all_or_nothing(simulation, laptop, steps):
    interview(laptop, "", *ANSWERS)
    simulation.settle()
    notes = laptop.call(GetFounding()).notes
    files = soul_files(InterviewNotes(notes), "en", NOW)
    laptop.interrupt(laptop.lose_power, after=steps)
    with suppress(UserError):
        laptop.call(FoundSoul(files, notes))
    simulation.run(5)
    assert not laptop.is_running
    laptop.start()
    simulation.settle()
    held = {path: laptop.folder.read(path) for path in laptop.soul.files() if path != files.heartbeat.path}
    assert held == files.files or (set(held), held["SEED.md"]) == ({"SEED.md", ".founding.json"}, STARTER)


_SYNTAX = [
    "}",
    "{",
    "|",
    "\n",
    "\r",
    "@KERN{",
    "\n@MEM",
    "#SEED",
    "9:",
    "[core]",
    "[",
    "]",
    "//",
    ":",
    "\u2028",
    "\x1b",
    "---",
]
_TEXTS = st.lists(st.sampled_from([*_SYNTAX, "word ", "𝔘" * 300]) | st.text(max_size=4), max_size=8).map("".join)


@examples(400)
@given(st.lists(_TEXTS, min_size=7, max_size=7), st.lists(_TEXTS, min_size=4, max_size=4))
def test_text_that_looks_like_a_seed_stays_one_value_of_a_valid_seed(axioms, texts):
    draft = notes_of(Character(texts[0] + ".", tuple(axiom + "." for axiom in axioms)))
    notes = InterviewNotes({**draft, "name": texts[1] + ".", "owner": texts[2] + ".", "language": texts[3]})
    files = soul_files(notes, "en", NOW).files
    blocks = read_seed(files["SEED.md"]).blocks
    assert list(blocks) == list(SEED_BLOCKS)
    assert len(files["SEED.md"].encode()) < SEED_BYTES_ADVISED
    assert [(each.key, each.value) for each in blocks["KERN"]] == [
        (str(number), axiom) for number, axiom in enumerate(notes.draft.axioms, 1)
    ]
    assert [each.value for each in blocks["SELF"]] == [notes.name, notes.draft.identity]
    assert [each.value for each in blocks["BONDS"][0].entries] == [notes.owner, "2026-03-02"]
    assert (len(blocks["META"]), len(blocks["MEM"])) == (2, 1)
    assert [line[:2] for line in files["soul/CORE.md"].splitlines()[4:]] == [f"{number}." for number in range(1, 8)]


def test_a_soul_founded_in_the_evening_west_of_utc_is_born_on_that_day():
    notes = InterviewNotes(notes_of(Character("A friend.", tuple(f"Axiom {number}." for number in range(7)))))
    soul = soul_files(notes, "en", datetime.fromisoformat("2026-03-01T19:30-08:00"))
    assert read_seed(soul.files["SEED.md"]).header["born"] == "2026-03-01"
    assert soul.heartbeat.path == "heartbeat/2026-03-02.md"
    assert "## 19:30 — Founding, UTC-08:00" in soul.heartbeat.text
