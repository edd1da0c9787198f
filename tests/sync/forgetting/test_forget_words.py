"""A phrase matches whole words where the script has them, and a stored rule keeps its meaning."""

import json
from pathlib import Path

import pytest

from soulchain import UserError
from soulchain.sync.forgetting.phrases import Phrase, normal_form
from soulchain.sync.forgetting.rules import FORGETS
from soulchain.sync.replica.rows import encoded

FILES = {"day.md": "- met Tom\n- plant tomatoes\n- tea\n", "automation.md": "- lights\n", "people/tom.md": "- tall\n"}
CASES = json.loads(Path(__file__).with_name("phrases.json").read_text(encoding="utf-8"))  # the phone reads them too


@pytest.mark.parametrize(("subject", "text", "is_held"), CASES)
def test_a_phrase_matches_only_whole_words(subject, text, is_held):
    made = Phrase.of(normal_form(subject, is_loose=True), b"salt")
    hashed = made.salt, made.length, made.digest, made.sieve
    whole, inside = (Phrase(*hashed, is_whole_words=each, is_loose=True) for each in (True, False))
    assert (whole.is_in(text), inside.is_in(text)) == (is_held, True)


def test_a_name_goes_however_a_keyboard_has_typed_it(house):
    laptop, server = house.pair({"day.md": "- İpek O’Hara called\n- tea\n"})
    laptop.soul.forget("ipek o'hara", confirm=True)
    assert house.meet(server, laptop) == {"day.md": b"- tea\n"}


def test_longer_words_stay_in_text_and_in_paths(house):
    laptop, server = house.pair(FILES)
    laptop.soul.forget("Tom", reason="he leaves tomorrow", confirm=True)
    assert house.meet(server, laptop) == {"day.md": b"- plant tomatoes\n- tea\n", "automation.md": b"- lights\n"}


def test_a_substring_goes_on_request(house):
    laptop, server = house.pair(FILES)
    with pytest.raises(UserError, match="Only a phrase"):
        laptop.soul.forget(path="people", substring=True)
    laptop.soul.forget("Tom", substring=True, confirm=True)
    assert house.meet(server, laptop) == {"day.md": b"- tea\n"}


def test_a_rule_that_does_not_speak_of_words_matches_inside_them(house):
    laptop, phrase = house.add("laptop", FILES), Phrase.of(b"tom", b"salt")
    rule = {"kind": "text", "time": 0, "device": "", "salt": b"salt", "length": 3}
    laptop.core.replica.put(FORGETS, {"0" * 16: encoded(rule | {"digest": phrase.digest, "sieve": phrase.sieve})})
    house.settle()
    assert laptop.tree() == {"day.md": b"- tea\n"}


@pytest.mark.parametrize("path", [".", "./", "./."])
def test_the_whole_folder_is_no_path_to_forget(house, path):
    laptop = house.add("laptop", FILES)
    with pytest.raises(UserError, match="Name a file or a folder"):
        laptop.soul.forget(path=path, confirm=True)
    assert laptop.soul.audit() == []
