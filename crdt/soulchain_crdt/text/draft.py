"""The writer of the text kind: the rows that turn a view into new lines.

A uid is a *name*, hashed from the text, its spot in the outline and the first unused count, and a *place*, hashed from
its whole hunk or from the uid that it was moved from. So equal edits coincide, while entries that only begin alike do
not. The first save into an empty document, an import, writes bare names, so that copies of a file coincide too.
"""

from binascii import b2a_base64
from collections import Counter
from hashlib import sha256

from soulchain_crdt.kind import Change, read_stamp, write_stamp
from soulchain_crdt.text.diff import Hunk, diff, is_blank
from soulchain_crdt.text.kin import Kin
from soulchain_crdt.text.outline import LONG_LINE, Outline
from soulchain_crdt.text.view import BLANK, EDIT, FOLD, IMPORT, NAME_LENGTH, TOP, View, edit_row, text_row
from soulchain_crdt.values import Stamp

_NAME_BYTES = NAME_LENGTH * 6 // 8
_PLACE_LENGTH = 4
_COUNTS_TRIED_MAX = 64
_TIME_MS_MAX = 2**48 - 1
_URL_SAFE = bytes.maketrans(b"+/", b"-_")


def digest(text: str) -> str:
    return _in_letters(sha256(text.encode()).digest()[:_NAME_BYTES])


def name_for(key: str, count: int) -> str:
    return names_for([key], count)[0]


def names_for(keys: list[str], count: int) -> list[str]:
    letters = _in_letters(b"".join([sha256(f"{key}\n{count}".encode()).digest()[:_NAME_BYTES] for key in keys]))
    return [
        BLANK + letters[at + 1 : at + NAME_LENGTH] if key[0] == BLANK else letters[at : at + NAME_LENGTH]
        for key, at in zip(keys, range(0, len(letters), NAME_LENGTH), strict=True)
    ]


def _in_letters(data: bytes) -> str:
    return b2a_base64(data, newline=False).translate(_URL_SAFE).decode()


def line_key(outline_key: str, line: str, is_split: bool) -> str:
    return (BLANK if is_blank(line) else "/" if is_split else "+") + outline_key


def sentence_key(line: str, sentence: str) -> str:
    return f" {line[:NAME_LENGTH]}{sentence}"


class Draft:
    def __init__(self, view: View, stamp: Stamp) -> None:
        self.change = Change(removed=sorted(view.dead_rows))
        self.removed = set[str]()
        self._view, self._layout = view, view.layout
        self._rank = EDIT if view.edits else IMPORT
        if view.edits and (latest := read_stamp(view.edits[-1].stamp)).time_ms >= stamp.time_ms:
            stamp = Stamp(min(latest.time_ms + 1, _TIME_MS_MAX), stamp.device)  # a save must be replayed last
        self._stamp = write_stamp(stamp)
        # A fold forgets names that a concurrent edit may still remove, so none may be used again.
        self._salt = view.edits[0].stamp if view.edits and view.edits[0].rank == FOLD else ""
        self._minted = set[str]()
        self._counts: dict[str, int] = {}

    def write(self, outline: Outline) -> None:
        """Turn what shows into the outline's lines."""
        if self._rank == IMPORT and not self._layout.lines:
            self._import(outline)
            return
        old, new = self._layout.lines, outline.lines
        heirs = self._heirs(outline)
        hunks = self._diff_lines(new, heirs)
        moved = self._moved(new, hunks)
        for i, j, k, m in hunks:
            added, previous = [], digest("\n".join([old[i - 1] if i else "", *new[k:m]]))
            for n, key in enumerate(outline.keys(k, m) if k < m else (), k):
                line = new[n]
                sentences = outline.sentences(n) if len(line) > LONG_LINE else []
                previous = self._add_line(key, line, sentences, moved.get(line, previous))
                added.append(previous)
            self._splice(TOP, old, i, j, added)
            for n in range(k, m) if heirs else ():
                heirs.pop(n, None)
        for n, line in heirs.items():
            self._write_sentences(line, outline.sentences(n))

    def choose(self, kept: list[str], dropped: list[str]) -> None:
        """Remove `dropped`, and write `kept` anew: two opposite choices must not remove both rivals."""
        lines, texts, sentences, _ = self._layout
        owners = {part: line for line, parts in sentences.items() for part in parts}
        whole, gone = self._view.texts | dict(zip(lines, texts, strict=True)), kept + dropped
        runs: dict[str, list[str]] = {}
        for unit in kept:
            runs.setdefault("/" + owners[unit] if unit in owners else TOP, []).append(unit)
        for head, run in runs.items():
            added = []
            for unit in run:
                if head == TOP:
                    parts = [self._view.texts[part] for part in sentences.get(unit, ()) if part not in dropped]
                    added.append(self._add_line(unit, whole[unit], parts, unit))
                else:
                    added.append(self._add(sentence_key(owners[unit], unit), self._view.texts[unit], unit))
            self._record(["<" + run[0], head], added, gone)
            gone = []

    def drop_overruled(self, units: set[str]) -> None:
        """Remove those of a conflict's units that do not show, once it is settled."""
        if hidden := sorted(units.intersection(self._layout.overruled) - self.removed):
            self._record([], [], hidden)

    def _import(self, outline: Outline) -> None:
        """With nothing to compare and no places to hash, all lines are named at once."""
        if not (lines := outline.lines):
            return
        long = (n for n, line in enumerate(lines) if len(line) > LONG_LINE)
        paragraphs = {n: sentences for n in long if (sentences := outline.sentences(n))}
        keys = [line_key(key, lines[n], n in paragraphs) for n, key in enumerate(outline.keys(0, len(lines)))]
        names = names_for(keys, 1)
        self._minted = set(names)
        if len(self._minted) < len(names):  # a line stands twice at the same spot of the outline
            self._minted.clear()
            names = [self._mint(key) for key in keys]
        texts = ["" if n in paragraphs else line for n, line in enumerate(lines)] if paragraphs else lines
        self.change.added += map(text_row, names, texts)
        for n, sentences in paragraphs.items():
            self._write_sentences(names[n], sentences)
        self._record([TOP], names, [])

    def _heirs(self, outline: Outline) -> dict[int, str]:
        """For each new line that shares a sentence with a paragraph that changed, that paragraph's unit."""
        lines, texts, sentences, _ = self._layout
        if not sentences:
            return {}
        had, wanted = set(texts), set(outline.lines)
        changed = [line for line, text in zip(lines, texts, strict=True) if line in sentences and text not in wanted]
        kin, new = Kin(self._view, changed), enumerate(outline.lines if changed else ())
        return {n: heir for n, line in new if line not in had and (heir := kin.of(outline.sentences(n)))}

    def _diff_lines(self, new: list[str], heirs: dict[int, str]) -> list[Hunk]:
        """A paragraph and its heir count as equal, by a token that no line can be."""
        lines, old, *_ = self._layout
        if heirs:
            edited = set(heirs.values())
            old = ["\n" + line if line in edited else text for line, text in zip(lines, old, strict=True)]
            new = ["\n" + heirs[n] if n in heirs else text for n, text in enumerate(new)]
        return diff(old, new)

    def _moved(self, new: list[str], hunks: list[Hunk]) -> dict[str, str]:
        """The units that leave one place, by the text with which they turn up in exactly one other."""
        lines, texts, *_ = self._layout
        gone = {texts[n]: lines[n] for i, j, _, _ in hunks for n in range(i, j) if lines[n][0] != BLANK}
        arrivals = Counter(line for _, _, k, m in hunks for line in new[k:m]) if gone else Counter()
        return {text: line for text, line in gone.items() if arrivals[text] == 1}

    def _add_line(self, key: str, line: str, sentences: list[str], previous: str) -> str:
        uid = self._add(line_key(key, line, bool(sentences)), "" if sentences else line, previous)
        if sentences:
            self._write_sentences(uid, sentences)
        return uid

    def _write_sentences(self, line: str, new: list[str]) -> None:
        old = self._layout.sentences.get(line, [])
        for i, j, k, m in diff([self._view.texts[unit] for unit in old], new):
            run = [old[i - 1] if i else line]
            for sentence in new[k:m]:
                run.append(self._add(sentence_key(line, sentence), sentence, run[-1]))
            self._splice("/" + line, old, i, j, run[1:])

    def _add(self, key: str, text: str, previous: str) -> str:
        uid = self._mint(key + self._salt)
        if self._rank == EDIT:
            uid += digest(previous)[:_PLACE_LENGTH]
        self.change.added.append(text_row(uid, text))
        return uid

    def _mint(self, key: str) -> str:
        while True:
            count = self._counts[key] = self._counts.get(key, 0) + 1
            name = name_for(key, count)
            if name not in self._minted and name not in self._view.names:
                self._minted.add(name)
                return name
            if count >= _COUNTS_TRIED_MAX and self._view.edits:
                key += self._view.edits[-1].stamp  # a line that comes back all day need not count all its past lives

    def _splice(self, head: str, old: list[str], i: int, j: int, added: list[str]) -> None:
        """Later anchors serve once a fold has dropped the first."""
        after, before = [">" + old[i - 1] if i else head], ["<" + unit for unit in old[j : j + 1]]
        if i < j:
            anchors = ["<" + old[i], *after, *before]
        elif 0 < i < len(old) and added[0][0] == old[i][0] == BLANK:
            anchors = ["~" + old[i - 1], *before]  # a new section yields to lines that others add to the one above
        else:
            anchors = after + before
        if head != TOP and head not in anchors:
            anchors.append(head)
        self._record(anchors if added else [], added, old[i:j])

    def _record(self, anchors: list[str], added: list[str], gone: list[str]) -> None:
        units = dict.fromkeys(unit for line in gone for unit in (line, *self._layout.sentences.get(line, ())))
        removed = [unit for unit in units if unit in self._view.texts]
        self.removed.update(units)
        self.change.removed += [row for unit in removed for row in self._view.rows_of(unit)]
        self.change.added.append(edit_row(self._rank, self._stamp, anchors, added, removed))
