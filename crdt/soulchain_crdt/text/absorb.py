"""What a copy of unknown ancestry adds to a text.

Names are hashes of text and outline, so the copy's lines can be named as an import would name them. A name that an
edit mentions belongs to a line that is here or was deleted, and neither is news.
"""

from collections import Counter

from soulchain_crdt.text.diff import diff, is_blank
from soulchain_crdt.text.draft import line_key, name_for, sentence_key
from soulchain_crdt.text.kin import Kin
from soulchain_crdt.text.outline import Outline
from soulchain_crdt.text.view import View


def unite(view: View, copy: Outline) -> list[str]:
    """The lines that show, and among them those that only the copy has."""
    lines, texts, sentences, _ = view.layout
    surplus, is_known = Counter(copy.lines) - Counter(texts), _known_lines(view, copy)
    paragraphs = {line: n for n, line in enumerate(lines) if line in sentences}
    kin, deleted = Kin(view, paragraphs), [line for line in view.paragraphs if line not in sentences]
    united, insertions = list(texts), []
    for _, j, k, m in diff(texts, copy.lines):
        news = []
        for n, line in enumerate(copy.lines[k:m], k):
            if is_known[n] or not (surplus[line] > 0 or is_blank(line)):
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
            insertions.append((j, news))
    for j, news in reversed(insertions):
        united[j:j] = news
    return united


def _is_like(view: View, line: str, parts: list[str]) -> bool:
    """Whether the paragraph holds at least half of these sentences, or once did."""
    held = {view.texts[part] for part in view.layout.sentences[line]}
    return 2 * sum(part in held or _once_had(view, line, part) for part in parts) >= len(parts)


def _once_had(view: View, line: str, sentence: str) -> bool:
    return name_for(sentence_key(line, sentence), 1) in view.names


def _known_lines(view: View, copy: Outline) -> list[bool]:
    counts, known = Counter[str](), []
    for n, outline_key in enumerate(copy.keys(0, len(copy.lines))):
        key = line_key(outline_key, copy.lines[n], bool(copy.sentences(n)))
        counts[key] += 1
        # Blank lines look alike, so they come along with whatever is new around them.
        known.append(not is_blank(copy.lines[n]) and name_for(key, counts[key]) in view.names)
    return known


def _unite_sentences(view: View, line: str, copy: list[str]) -> str:
    united = [view.texts[part] for part in view.layout.sentences[line]]
    held = "".join(united)
    for _, j, k, m in reversed(diff(united, copy)):
        news = [part for part in copy[k:m] if part not in held]
        united[j:j] = [part for part in news if not _once_had(view, line, part)]
    return "".join(united).removeprefix(" ")
