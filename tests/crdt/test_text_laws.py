"""The text kind under random edits."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulchain_crdt import Stamp
from soulchain_crdt.text import TextKind, fold
from soulchain_crdt.text.untouched import untouched_lines
from soulchain_crdt.text.view import View
from tests.crdt.devices import Device
from tests.crdt.laws import Laws
from tests.properties import examples, share_of

PARAGRAPH = " ".join(f"Sentence {letter} is about one fairly long matter." for letter in "abcdef")


class TestText(Laws):
    path = "note.md"
    start = f"# Notes\n\n- likes tea\n- Status: ok\n\n## Work\n- uses vim\n{PARAGRAPH}\nend\n"

    def edit(self, rng, text, word):
        lines = text.split("\n")
        n = rng.randrange(len(lines))
        match rng.randrange(8):
            case 0:
                lines += [f"## {word}", "- Status: ok", ""]
            case 1:
                lines.insert(n, rng.choice([f"- 😀 {word}", f"- {word}\r"]))
            case 2:
                lines.insert(n, rng.choice(["", "- same"]))
            case 3:
                lines[n] = f"- {word}"
            case 4:
                del lines[n : n + rng.randint(1, 3)]
            case 5:
                lines[n : n + 2] = [" ".join(lines[n : n + 2])]
            case 6:
                lines.insert(rng.randrange(len(lines)), lines.pop(n))
            case _:
                n = lines.index(max(lines, key=len))
                sentences = lines[n].split(". ")
                sentences[rng.randrange(len(sentences))] += f" {word}"
                lines[n] = ". ".join(sentences)
        return "\n".join(lines)

    @pytest.mark.parametrize("seed", range(share_of(8)))
    def test_no_save_has_to_be_kept_as_raw_bytes(self, seed):
        reader = Device(self.path)
        for update in self.history(seed, is_shared=True).updates:
            reader.document.apply(update)
            assert not reader.document.is_raw()


class TestTextThatFoldsAllTheTime(TestText):
    @pytest.fixture(autouse=True)
    def fold_often(self, monkeypatch):
        monkeypatch.setattr(fold, "EDITS_KEPT", 2)
        monkeypatch.setattr(fold, "is_due", lambda view: len(view.edits) > 6)


def test_a_patched_layout_is_the_one_that_a_walk_gives(monkeypatch):
    patch, agreements = View._patch, []

    def checked(view, *change):
        if layout := patch(view, *change):
            agreements.append(layout == view._lay_out())
        return layout

    monkeypatch.setattr(View, "_patch", checked)
    (log := TestText()).path = "log.jsonl"
    for seed in range(share_of(60)):
        log.history(seed, is_shared=True)
    assert len(agreements) > 8 * share_of(60) and all(agreements)


class TestFrontMatter(TestText):
    start = "---\nname: tea\ntags:\n  - drink\nmood: calm\n---\n# Tea\n\n- green\n"

    def edit(self, rng, text, word):
        lines = text.split("\n")
        if lines[0] != "---" or rng.random() < 0.3:
            return super().edit(rng, text, word)
        lines.insert(rng.choice([1, 2]), f"{rng.choice(['name', 'mood', word])}: {word}")
        if len(lines) > 6 and rng.random() < 0.7:
            del lines[3]
        return "\n".join(lines)


class TestOutline(TestText):
    """Nested lists, blocks and paragraphs that are sorted, moved, split, and removed and put back."""

    start = (
        "Last updated: 2026-03-02 10:00\n## People\n- Mira\n  - figs\n  - nuts\n- Jonas\n  - plums\n\n"
        f"## Work\n```sh\nls\n```\n| a |\n|---|\n| 1 |\n{PARAGRAPH}\n"
    )

    def edit(self, rng, text, word):
        lines = text.split("\n")
        n, size = rng.randrange(len(lines)), rng.randint(1, 4)
        match rng.randrange(10):
            case 0:
                block, lines[n : n + size] = lines[n : n + size], []
                at = rng.randint(0, len(lines))
                lines[at:at] = block
            case 1:
                lines[n : n + size] = sorted(lines[n : n + size], reverse=rng.random() < 0.5)
            case 2:
                lines.insert(n, f"{'  ' * rng.randrange(3)}- {word}")
            case 3:
                lines[n] += f" {word}"
            case 4:
                at = rng.randrange(len(start := self.start.split("\n")))
                lines[n:n] = [line for line in start[at : at + size] if line not in lines]
            case 5:
                n = lines.index(max(lines, key=len))
                sentences = lines[n].split(". ")
                at = rng.randrange(len(sentences))
                lines[n : n + 1] = [
                    ". ".join([*sentences[:at], ""]).rstrip(),
                    rng.choice(["", "- "]) + ". ".join(sentences[at:]),
                ]
            case 6:
                lines.insert(rng.randrange(len(lines)), "  " + lines.pop(n))
            case 7:
                lines = [f"Last updated: 2026-03-02 10:{n:02}" if line[-6:-2] == " 10:" else line for line in lines]
            case _:
                return super().edit(rng, text, word)
        return "\n".join(lines)


class TestOutlineThatFoldsAllTheTime(TestOutline, TestTextThatFoldsAllTheTime):
    pass


class TestRepetitions(TestText):
    """Paragraphs whose sentences stand several times, and a front matter block that comes and goes."""

    start = "---\nmood: calm\n---\n# Note\n"

    def edit(self, rng, text, word):
        lines, prose = text.split("\n"), "A long sentence opens it. Then comes one more. " * 4
        n = rng.randrange(len(lines))
        if rng.random() < 0.2:
            lines[n] = lines[n].replace(". ", f" {word}. ", 1)
        else:
            lines[n : n + rng.randrange(2)] = [rng.choice([f"- {word}", f"mood: {word}", "", prose + word])]
        return "\n".join(lines)


@examples(300)
@given(st.lists(st.sampled_from(["", "- a", "- b", "  - a", "# H", "```", "| x |", "---", "k: v", "é 🍵"]), max_size=8))
def test_an_untouched_text_reads_as_its_view_does(lines):
    rows = TextKind("a.md").save("\n".join(lines), Stamp(1, "0" * 16)).added
    extra = [f"{row}!" for row in rows if row[0] == "+"][:1]
    for changed in (rows, rows[1:], rows + extra, rows[1:] + extra):
        (view := View()).update(changed, ())
        assert untouched_lines(changed) in (None, view.layout.texts)
    assert untouched_lines(rows) or {"```", "---"} & set(lines)
