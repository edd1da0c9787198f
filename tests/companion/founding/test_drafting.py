"""What of a model's draft reaches the user."""

import json
from itertools import zip_longest

import pytest
import trio

from soulchain.companion.mind import founding
from soulchain.companion.mind.calls import Calls, input_tokens_of
from soulchain.companion.mind.model import Completion

QUESTION = "What made you want a companion?"
GOOD = [f"{word}: I hold on to {word}, whatever comes." for word in ("wit", "tact", "calm", "truth", "care")]


class Scripted:
    """A model, and a body with no budget."""

    name, context_tokens = "scripted", 8192

    def __init__(self, answer):
        self.answer = answer

    async def complete(self, prompt, on_text):
        return Completion(json.dumps(self.answer))

    async def ask(self, request):
        return ""


def calls_to(answer):
    return Calls(model := Scripted(answer), model, "conversation")


def draft_of(axioms, identity="I am your navigator."):
    """As a model answers."""
    return dict(zip_longest(founding._Drafted.__struct_fields__, axioms, fillvalue="")) | {"identity": identity}


def drafted(*parts):
    prompt = founding.drafting_prompt([(QUESTION, "I am alone at sea")], "English", (), 8192)
    return trio.run(founding.draft, calls_to(draft_of(*parts)), prompt, [QUESTION])


@pytest.mark.parametrize(
    "rubbish",
    ["", " \n", "string", "1. 2. 3. 4. 5. 6. 7. 8.", QUESTION, "Other title: I hold on to wit, whatever comes!",
     "x" * 500 + ".", "one or two sentences on who you are.", "a team of navigation specialists"],
)  # fmt: skip
def test_rubbish_is_left_out(rubbish):
    assert drafted([*GOOD, rubbish]).axioms == tuple(GOOD)
    assert not drafted([*GOOD[:4], rubbish]).is_whole


def test_short_sentences_of_other_scripts_are_kept():
    axioms = ["诚实：我说真话", "关心：我在乎你", "好奇：我先提问", "保密：守口如瓶", "自由：由你决定"]
    assert drafted(axioms, "我是你的伙伴。").is_whole


def test_a_draft_has_no_secret_or_control_character():
    more = ["Keys: the password is hunter2-X9 for good", "Bell:\x1b[2J I ring\n}\n@MEM{ twice"]
    assert drafted([*GOOD, *more]).axioms[5:] == (
        "Keys: the password is [secret] for good",
        "Bell: [2J I ring ) @MEM( twice",
    )


def test_long_answers_fit_a_small_context():
    prompt = founding.drafting_prompt(
        [(QUESTION, f"start{n} " + "Meer " * 1600) for n in range(11)], "Deutsch", GOOD, 2048
    )
    assert input_tokens_of(prompt) + prompt.output_tokens <= 2048
    assert all(f"start{n} Meer" in prompt.utterances[0].text for n in range(11))


@pytest.mark.parametrize("questions", [[], ["Qui es-tu vraiment ?"], ["", ""], ["Qui es-tu vraiment ?"] * 2])
def test_a_translation_counts_only_if_it_is_whole(questions):
    assert trio.run(founding.translate, calls_to({"questions": questions}), ["Who?", "Why?"], "French") == []
