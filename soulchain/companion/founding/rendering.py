"""A new soul's files, in projectSoul's layout. Whatever the user or a model wrote stays one value, or one quotation."""

import re
from datetime import UTC, date, datetime

from soulchain import layout
from soulchain.companion.founding.notes import InterviewNotes
from soulchain.features.founding.api import HeartbeatEntry, SoulFiles
from soulchain.features.memory import entry

FOUNDING_IMPORTANCE = 9

_SEED = """\
#SEED v0.3
#born:{day} #condensed:{utc:%Y-%m-%dT%H:%M} #sessions:1

@META{{
  project:{name}
  language:{language}
}}

@KERN{{
{axioms}
}}

@SELF{{
{own_name}  identity:{identity}
}}

@STATE{{
  mood:new
}}

@BONDS{{
  owner{{
{owner_name}    since:{day}
  }}
}}

@MEM{{
  [core|c:1.0]{day}.birth:{birth}
}}
"""

_OPENER = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=[-#>+*=~`<_\[@]))(.)")


def soul_files(notes: InterviewNotes, layout_language: str, now: datetime) -> SoulFiles:
    wording, character, utc = notes.wording, notes.draft, now.astimezone(UTC)
    day, memory_path = now.date(), layout.founding_memory_path(layout_language, now.date())
    axioms = "\n".join(f"{number}. {_markdown(axiom)}" for number, axiom in enumerate(character.axioms, 1))
    files = {
        layout.SEED: _seed(notes, day, utc),
        layout.SOUL: _page(_markdown(notes.name) or wording.identity, _markdown(character.identity)),
        layout.LANGUAGE_FILE: f"lang:{layout_language}",
        layout.self_path(layout_language, "CORE"): _page(wording.axioms, wording.about_axioms.format(day=day), axioms),
        **{layout.self_path(layout_language, name): _page(*page) for name, page in wording.pages.items()},
    }
    index = []
    if notes.exchanges:
        files[memory_path] = _memory(notes, now)
        index.append(f"- {day}: [{wording.founding}]({memory_path.partition('/')[2]})")
    files[layout.memory_index_path(layout_language)] = _page(wording.index, *index)
    result = wording.result.format(time=f"{now:%H:%M}", zone=layout.heartbeat_zone(now), count=len(character.axioms))
    title = f"{wording.heartbeat} — {utc.date()}"
    return SoulFiles(files, HeartbeatEntry(layout.heartbeat_path(utc.date()), title, f"\n{result}\n"))


def _seed(notes: InterviewNotes, day: date, utc: datetime) -> str:
    return _SEED.format(
        day=day,
        utc=utc,
        name=_value(notes.name) or "unnamed",
        language=_value(notes.language),
        axioms="\n".join(f"  {number}:{_value(axiom)}" for number, axiom in enumerate(notes.draft.axioms, 1)),
        own_name=notes.name and f"  name:{_value(notes.name)}\n",
        identity=_value(notes.draft.identity),
        owner_name=notes.owner and f"    name:{_value(notes.owner)}\n",
        birth=notes.wording.birth,
    )


def _value(text: str) -> str:
    """Directly after a key's colon, two slashes would make the line an address."""
    return f" {text}" if text.startswith("//") else text


def _memory(notes: InterviewNotes, now: datetime) -> str:
    """The answers in full, for recall to find."""
    parts = [f"# {notes.wording.founding}"]
    for question, answer in notes.exchanges:
        parts += [f"## {question}", "\n".join(_markdown(line.strip()) for line in answer.split("\n"))]
    now = now.replace(microsecond=0)
    memory = entry.Memory("\n\n".join(parts), "episodic", FOUNDING_IMPORTANCE, event=now, recorded=now)
    return entry.render(memory).decode()


def _page(title: str, *paragraphs: str) -> str:
    return "\n\n".join([f"# {title}", *paragraphs]) + "\n"


def _markdown(line: str) -> str:
    """It can open no heading, list, code block or comment. Marks within it stay, so that a forget finds its words."""
    return _OPENER.sub(r"\1\\\2", line).replace("<!--", "<\\!--")
