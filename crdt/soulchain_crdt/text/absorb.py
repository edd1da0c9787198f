"""What a copy of unknown ancestry adds to a text.

Names are hashes of text and outline, so the copy's lines can be named as an import would name them. A name that an
edit mentions belongs to a line that is here or was deleted, and neither is news. Edits also hold the hash of each text
that they removed, which tells a deleted line under any other heading.
"""

from collections import Counter
from itertools import takewhile
from operator import itemgetter

from soulchain_crdt.text.diff import diff, is_blank
from soulchain_crdt.text.kin import Kin
from soulchain_crdt.text.names import digest, line_key, name_for, sentence_digest, sentence_key
from soulchain_crdt.text.outline import Outline, has_word
from soulchain_crdt.text.view import View


def unite(view: View, copy: Outline) -> list[str]:
    """The lines that show, and among them those that only the copy has."""
    lines, texts, sentences, _ = view.layout
    surplus, is_known = Counter(copy.lines) - Counter(texts), _known_lines(view, copy)
    ours = Outline(texts, copy.has_prose)
    paragraphs = {line: n for n, line in enumerate(lines) if line in sentences and ours.split(n)}
    kin, deleted = Kin(view, paragraphs), [line for line in view.slots.paragraphs if line not in sentences]
    united, insertions = list(texts), []
    fences = _fences_around_news(copy, is_known, surplus)
    openers = _new_openers(view, copy, is_known)
    if len(copy.lines) in openers:  # nothing closes it
        fences[copy.fences[-1][0]] = True
    for _, j, k, m in diff(_with_tied_fences(ours), _with_tied_fences(copy)):
        news = []
        for n, line in enumerate(copy.lines[k:m], k):
            if n in openers and fences.get(n) is False:  # as an empty block, so that the fences stay balanced
                news += [openers[n], line]
            if not fences.get(n, not is_known[n] and (surplus[line] > 0 or is_blank(line))):
                continue
            surplus[line] -= 1
            parts = copy.sentences(n)
            owner = kin.of(parts)
            if parts and all(part in kin for part in parts):
                continue
            if parts and any(all(_once_had(view, gone, part) for part in parts) for gone in deleted):
                continue
            if owner and _is_like(view, owner, parts) and united[at := paragraphs[owner]] == texts[at]:
                united[at] = _unite_sentences(view, owner, parts)
            else:
                news.append(line)
        if not all(map(is_blank, news)):
            # A new parent takes no line from its own, unless the copy has it right below.
            insertions.append((j if news[-1] == copy.lines[m - 1] else _past_deeper(ours, j, news), news))
    insertions.sort(key=itemgetter(0))
    for j, news in reversed(insertions):
        united[j:j] = news
    return united


def _past_deeper(outline: Outline, at: int, news: list[str]) -> int:
    written = [line for line in news if not is_blank(line)]
    least = min(Outline(written, outline.has_prose).depths(0, len(written)))
    rest = (n for n in range(at, len(outline.lines)) if not is_blank(outline.lines[n]))
    for n in takewhile(lambda n: outline.depths(n, n + 1) > least, rest):
        at = n + 1
    return at


def _with_tied_fences(outline: Outline) -> list[str]:
    """The lines, such that the end of a block of code equals only that of a block which opens alike."""
    lines = outline.lines.copy()
    for start, end in outline.fences:
        if end < len(lines):
            lines[end] += "\n" + lines[start]
    return lines


def _fences_around_news(copy: Outline, is_known: list[bool], surplus: Counter[str]) -> dict[int, bool]:
    """For the first and last line of each block of code, whether it holds anything new."""
    found = {}
    for start, end in copy.fences:
        inside = [n for n in range(start + 1, end) if not is_blank(copy.lines[n])]
        if inside:
            found[start] = found[end] = any(not is_known[n] and surplus[copy.lines[n]] > 0 for n in inside)
    return found


def _new_openers(view: View, copy: Outline, is_known: list[bool]) -> dict[int, str]:
    """By its last line, the first line of each block of code that opens with words which this text never had."""
    shown, gone = set(view.layout.texts), view.removals.gone
    openers = {end: copy.lines[start] for start, end in copy.fences if not is_known[start]}
    return {
        end: line for end, line in openers.items() if has_word(line) and line not in shown and digest(line) not in gone
    }


def _is_like(view: View, line: str, parts: list[str]) -> bool:
    """Whether the paragraph holds at least half of these sentences, or once did."""
    held = {view.texts[part] for part in view.layout.sentences[line]}
    return 2 * sum(part in held or _once_had(view, line, part) for part in parts) >= len(parts)


def _once_had(view: View, line: str, sentence: str) -> bool:
    return name_for(sentence_key(line, sentence), 1) in view.names or sentence_digest(sentence) in view.removals.gone


def _known_lines(view: View, copy: Outline) -> list[bool]:
    counts, known = Counter[str](), []
    for n, outline_key in enumerate(copy.keys(0, len(copy.lines))):
        line = copy.lines[n]
        key = line_key(outline_key, line, bool(copy.sentences(n)))
        counts[key] += 1
        # Blank lines look alike, so they come along with whatever is new around them.
        is_named = not is_blank(line) and name_for(key, counts[key]) in view.names
        known.append(is_named or (copy.is_telling(n) and digest(line) in view.removals.gone))
    return known


def _unite_sentences(view: View, line: str, copy: list[str]) -> str:
    united = [view.texts[part] for part in view.layout.sentences[line]]
    held = "".join(united)
    for _, j, k, m in reversed(diff(united, copy)):
        news = [part for part in copy[k:m] if part not in held]
        united[j:j] = [part for part in news if not _once_had(view, line, part)]
    return "".join(united).removeprefix(" ")
