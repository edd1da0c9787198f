"""What Markdown pages say about someone, as OpenClaw's and projectSoul's do.

phone/src/ui/model/profile.ts is its twin.
"""

import html
import re

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n\w[\w.-]*[ \t]*:.*?\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_ASIDE = re.compile(r"^```.*?^```|<!--.*?-->", re.DOTALL | re.MULTILINE)
_LINK = re.compile(r"!?\[([^\[\]\n]*)\]\([^()\n]*\)")
# A mark beside a word opens or closes emphasis. One inside a word, between spaces or after a backslash does not.
_MARK = re.compile(r"\\([!-/:-@\[-`{-~])|`|(?<![\w*])[*_]+(?=[^\s*_])|(?<=[^\s*_])[*_]+(?![\w*])")
_ENTITY = re.compile(r"&#?\w+;")
_FIELD = re.compile(r"(?:[-*+] +)?[*_]*([^\W\d_](?:[^\W\d_]| ){0,30})[*_]*:[*_]*(?: +(.*))?")
_BULLET = re.compile(r"^\s*[-*+] +")
_PLACEHOLDER = re.compile(r"\(.*\)|\[.*\]|\S* ?(?:\.\.\.|…)|[-—–?]*")
_NUMBER = re.compile(r"^(?:axiom +)?\d+ *[:.)—–-] +", re.IGNORECASE)
_ITEMS = (
    re.compile(r"#{2,} +([*_]*(?:axiom +)?\d+ *[:.)—–-].*)", re.IGNORECASE),
    re.compile(r"\d+[.)] +(.*)"),
    re.compile(r"\*\*(.*?)\*\*"),
    re.compile(r"#{2,} +(.*)"),
    re.compile(r"[-*+] +(.*)"),
)
"""The ways to set out a list, the most telling first."""


def lines_of(page: str) -> list[str]:
    """The lines that say something: no front matter, code or comments."""
    return _ASIDE.sub("", _FRONT_MATTER.sub("", page)).split("\n")


def plain(line: str) -> str:
    """Without its emphasis, links and escapes."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), _MARK.sub(r"\1", _LINK.sub(r"\1", line))).strip()


def said(line: str) -> str:
    """A line as it is read out. Empty for what a template has in place of a value."""
    text = plain(_BULLET.sub("", line))
    return "" if _PLACEHOLDER.fullmatch(text) else text


def fields_of(lines: list[str]) -> dict[str, str]:
    """Lines such as `- **Name:** Wren`, by their labels in lower case. A value may stand below its label."""
    fields: dict[str, list[str]] = {}
    value: list[str] | None = None
    for line in lines:
        if field := _FIELD.fullmatch(line.rstrip()):
            value = [field[2]] if field[2] else []
            fields.setdefault(field[1].strip().lower(), value)
        elif value is not None and re.match(r"\s+\S" if value else r"\s+\S|(?![-*+] |#)\S", line):
            value.append(line)
        else:
            value = None
    return {label: text for label, parts in fields.items() if (text := "; ".join(filter(None, map(said, parts))))}


def items_of(lines: list[str]) -> list[str]:
    """The titles of the items, without their numbers and explanations. One heading alone is no list."""
    found = (filter(None, map(item.match, lines)) for item in _ITEMS)
    lists = [[title for each in items if (title := _NUMBER.sub("", said(each[1])))] for items in found]
    return next((items for items in lists if len(items) > 1), None) or next(filter(None, reversed(lists)), [])


def section_of(lines: list[str], title: str) -> list[str]:
    """What stands under the first heading that matches, up to the next that is not below it."""
    for at, line in enumerate(lines):
        if (heading := re.match(r"#{2,}(?= )", line)) and re.search(title, line, re.IGNORECASE):
            below = "\n".join(lines[at + 1 :])
            return re.split(rf"(?m)^#{{1,{len(heading[0])}}} ", below)[0].split("\n")
    return []


def opening_of(lines: list[str]) -> str:
    """The first paragraph of prose."""
    prose = ("" if re.match(r"#|[-*+] |\d+\. ", line) or _FIELD.fullmatch(line) else line.strip() for line in lines)
    paragraphs = re.split(r"\n{2,}", re.sub(r"(?m)^> ?", "", "\n".join(prose)))
    return next(filter(None, (said(paragraph.replace("\n", " ")) for paragraph in paragraphs)), "")
