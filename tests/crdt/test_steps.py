import random

import pytest

from soulchain_crdt.stale import step_between, tokens_of, window


def test_an_append_gives_the_same_step_with_and_without_the_shortcut():
    older = "# Log\n\n1. one\n  - two\n"
    length = step_between("a.md", "", older, "peer").length
    for tail in ("", "\n", "2. three\n", "A long sentence that goes on. " * 8, "- no line end"):
        newer = older + tail
        assert step_between("a.md", older, newer, "peer", length) == step_between("a.md", older, newer, "peer")


@pytest.mark.parametrize("path", ["log.md", "memory.jsonl", "SEED.md"])
def test_a_step_in_a_long_file_is_that_of_a_diff_of_all_of_it(path, monkeypatch):
    chance = random.Random(path)

    def line():
        facts = ",".join(f'"fact {chance.random()}"' for _ in range(chance.randint(1, 9)))
        return f'{{"type":"entity","name":"{chance.random()}","observations":[{facts}]}}\n'

    lines = [line() for _ in range(300)]
    monkeypatch.setattr(window, "BLOCK_CHARACTERS", 1000)
    for at in (0, 300, 299, *chance.choices(range(300), k=40)):
        edited = [*lines[:at], *(line() for _ in range(chance.randint(0, 2))), *lines[at + chance.choice((0, 1, 30)) :]]
        older, newer = "".join(lines), "".join(edited).removesuffix("\n" * (at == 299))
        monkeypatch.setattr(window, "LONG_CHARACTERS", len(older) + 1)
        whole, first = step_between(path, older, newer, "peer"), step_between(path, "", newer, "peer")
        monkeypatch.setattr(window, "LONG_CHARACTERS", 0)
        assert len(window.window(path, older, newer).newer) < len(newer) / 2
        assert step_between(path, older, newer, "peer") == whole
        assert step_between(path, "", newer, "peer") == first
        assert step_between(path, older, newer, "peer", len(tokens_of(path, older))) == whole
