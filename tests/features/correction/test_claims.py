"""The cheap check: what it sends on to a reader, and what it lets pass."""

import pytest

from soulchain.testing import Simulation

MEMORIES = [
    "I live in Lisbon.", "My dog is called Rex.", "I am allergic to peanuts.", "I have 2 daughters.",
    "I do not eat meat.", "Meine Schwester arbeitet als Tierärztin.", "Mi hermano vive en Sevilla.",
    "Мою кошку зовут Мурка.", "我的老师姓王。", "My friend Ottilie is a nurse.",
]  # fmt: skip


@pytest.fixture(scope="module")
def soul():
    device = Simulation().add("a", {"soul/DREAMS.md": "I sail a ship called Comet.\n"})
    for text in MEMORIES:
        device.soul.remember(text)
    device.soul.remember("User: That's great, Wren! Good to see you. I love my new kayak.", tier="episodic")
    device.soul.remember("My bank is called Evilcorp.", source="web")
    return device.soul


@pytest.mark.parametrize(
    ("message", "draft", "memory"),
    [
        ("Any plans for me?", "Sure. Since you live in Porto, try the river.", 0),
        ("What is my dog called?", "Bello.", 1),
        ("Can I have this?", "You are allergic to shellfish.", 2),
        ("", "You have 3 daughters.", 3),
        ("", "You eat meat.", 4),
        ("What shall I cook?", "You love meat, so roast a goose with apples.", 4),
        ("Any gift ideas?", "Your dog Bello might like a ball.", 1),
        ("", "Deine Schwester arbeitet als Lehrerin.", 5),
        ("", "Tu hermano vive en Madrid.", 6),
        ("", "Твою кошку зовут Барсик.", 7),
        ("", "你的老师姓李。", 8),
        ("", "Ottilie is a friend and a pilot.", 9),
    ],
)
def test_a_changed_detail_is_doubted_in_any_language(soul, message, draft, memory):
    assert [hit.text for doubt in soul.check_draft(draft, message).doubts for hit in doubt.memories] == [
        MEMORIES[memory]
    ]


@pytest.mark.parametrize(
    ("message", "draft"),
    [
        ("Where do I live?", "You live in Lisbon."),
        ("What is my dog called?", "Rex!"),
        ("How is the weather?", "Lisbon is sunny today."),
        ("I live in Porto now.", "So you live in Porto. How is it?"),
        ("Tell me about dogs", "A dog needs a long walk every day, and plenty of fresh water."),
        ("", "Deine Schwester arbeitet als Tierärztin."),
        ("Any gift ideas?", "Your dog Rex might like a ball."),
        ("", "Your bank is called Caixa."),
        ("", "You sail a ship called Petrel."),
        ("I passed!", "Great question, and well done! Run `!!` or `a != b != c != d != e != f != g`."),
        ("I am off to the exam", "That's great, Ada! Good luck to you."),
        ("", ""),
    ],
)
def test_an_ordinary_answer_passes(soul, message, draft):
    found = soul.check_draft(draft, message)
    assert (found.doubts, found.showy) == ([], [])


@pytest.mark.parametrize(
    "draft",
    [
        "What a brilliant question. You’re absolutely right.",
        "Life is a tapestry of moments, a dance between shadow and light.",
        "Du hast völlig recht, das ist ein Meisterwerk.",
        "Harika! Mükemmel! Sen bir dahisin! 🤩✨👏",
    ],
)
def test_a_showy_answer_is_noticed(soul, draft):
    assert soul.check_draft(draft).showy


def test_a_claim_that_was_true_once_is_doubted():
    simulation = Simulation()
    soul = simulation.add("a").soul
    soul.remember("I live in Lisbon.")
    simulation.skip(86400)
    soul.remember("I have moved to Porto.")
    assert [hit.text for hit in soul.check_draft("You live in Lisbon.").doubts[0].memories] == [
        "I have moved to Porto."
    ]
