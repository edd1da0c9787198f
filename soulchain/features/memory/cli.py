"""Commands for remembering and recalling (docs/guides/memory.md)."""

import sys
from typing import Any

import click

from soulchain.base.soul_paths import in_full
from soulchain.features.memory import citing
from soulchain.features.memory.api import Hit
from soulchain.features.memory.entry import SOURCES
from soulchain.features.memory.masking import MASK
from soulchain.features.memory.periods import ambiguities
from soulchain.frontends.cli.options import (
    folder_filter_option,
    folder_name,
    folder_option,
    json_option,
    open_soul,
    soul_option,
    soul_path,
)
from soulchain.frontends.cli.output import say, say_json, say_text
from soulchain.layout import TIERS


@click.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--tier", type=click.Choice(TIERS), default="semantic", show_default=True)
@click.option("--importance", type=int, default=5, metavar="1..10", show_default=True)
@click.option("--confidence", type=float, default=1.0, metavar="0..1", show_default=True)
@click.option("--valence", type=float, default=0.0, metavar="-1..1", help="How bad or good it felt.")
@click.option("--arousal", type=float, default=0.0, metavar="0..1", help="How strongly.")
@click.option("--source", type=click.Choice(SOURCES), default="user", show_default=True)
@click.option("--event", metavar="TIME", help="When it happened, if not now.")
@click.option("--supersedes", metavar="PATH", help="A memory that this one replaces. It moves to the archive.")
@folder_option
@soul_option
@json_option
def remember(words: tuple[str, ...], supersedes: str | None, as_json: bool, **details: Any) -> None:
    """Write a memory. With "-" for TEXT, read it from standard input."""
    text = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape") if words == ("-",) else " ".join(words)
    with open_soul() as soul:
        path = soul.remember(text, supersedes=supersedes and soul_path(soul, supersedes), **details)
    if as_json:
        say_json({"path": str(path), "is_new": path.is_new, "similar": path.similar, "masked": path.masked})
        return
    say(f"Remembered in {path}." if path.is_new else f"That is in {path} already.")
    if path.masked:
        say(f"Masked before it was stored: {', '.join(path.masked)}.")
    if path.similar:
        say("If it outdates one of these, remember it again with --supersedes PATH:")
    for hit in path.similar:
        _say_hit(hit, "  ", is_in_full=False)


@click.command()
@click.argument("user")
@click.argument("agent", default="")
@click.option("--valence", type=float, metavar="-1..1", help="How bad or good it felt. Else read from the words.")
@click.option("--arousal", type=float, metavar="0..1", help="How strongly.")
@folder_option
@soul_option
@json_option
def observe(user: str, agent: str, valence: float | None, arousal: float | None, as_json: bool) -> None:
    """Keep one exchange, if it is significant."""
    with open_soul() as soul:
        seen = soul.observe(user, agent, valence=valence, arousal=arousal)
    if as_json:
        say_json(seen)
        return
    if seen.path:
        say(f"Kept in {seen.path}.")
    else:
        say(f"Counted as a repeat of {seen.repeats}." if seen.repeats else "Not kept.")
    say(
        f"Significance {seen.significance:g}: novelty {seen.novelty:g}, emotion {seen.emotion:g}, goals {seen.goals:g}."
    )
    say(f"Valence {seen.valence:g}, arousal {seen.arousal:g}.")
    if seen.masked:
        say(f"Masked as {MASK}: {', '.join(seen.masked)}.")


@click.command()
@click.argument("words", metavar="[QUERY]", nargs=-1)
@click.option("--limit", type=int, default=10, show_default=True, help="How many hits at most.")
@click.option("--tier", type=click.Choice(TIERS), help="Only memories of this tier.")
@click.option("--path", metavar="PATH", help="Only this file or directory.")
@click.option("--since", metavar="TIME", help='Only from this day or time on, such as today or "2 hours ago".')
@click.option("--until", metavar="TIME", help="Only up to and including this day or time.")
@click.option("--archived", is_flag=True, help="Search the archive too.")
@folder_filter_option
@soul_option
@json_option
def recall(words: tuple[str, ...], path: str | None, as_json: bool, **options: Any) -> None:
    """Search notes, memories, the seed and the graph."""
    if not (words or options["since"] or options["until"]):
        raise click.UsageError("Give some words to search for, or --since or --until to list a time.")
    for remark in ambiguities(" ".join(words)):
        click.echo(remark, err=True)
    with open_soul() as soul:
        soul.use_folder(None)  # so that the answer is the same wherever this is run
        hits = soul.recall(" ".join(words), path=path and soul_path(soul, path), folder=folder_name(), **options)
        has_several = len(soul.folders()) > 1
    if as_json:
        say_json({"hits": hits})
        return
    for hit in hits:
        _say_hit(hit, "", is_in_full=has_several)
        for later in hit.later:
            _say_hit(later, "  later: ", is_in_full=has_several)
    if not hits:
        say("Nothing found.")


@click.command()
@click.argument("words", metavar="[TOPIC]", nargs=-1)
@click.option("--budget", type=int, default=8000, show_default=True, help="How many characters at most.")
@folder_option
@soul_option
@json_option
def context(words: tuple[str, ...], budget: int, as_json: bool) -> None:
    """Print an agent's start: the seed, the core memories, and what bears on a topic."""
    with open_soul() as soul:
        text = soul.context(" ".join(words), budget=budget)
    if as_json:
        say_json({"context": text})
        return
    for line in text.splitlines():
        say_text(line.replace("\t", " "))


@click.command()
@click.argument("switch", type=click.Choice(["on", "off"]), required=False)
@click.option("--model", metavar="NAME|FOLDER", help="Another ONNX model, from Hugging Face or from a folder.")
@soul_option
@json_option
def embeddings(switch: str | None, model: str | None, as_json: bool) -> None:
    """Let recall on this device match by meaning too. "on" downloads a model of about 130 MB."""
    if model and switch != "on":
        raise click.UsageError('--model goes with "on".')
    if switch == "on":
        from soulchain.companion.extras import require

        require("embeddings")
    with open_soul() as soul:
        if switch == "on":
            soul.enable_embeddings(model)
        elif switch == "off":
            soul.disable_embeddings()
        folder = soul.embeddings()
    if as_json:
        say_json({"model": folder})
    else:
        say(f"Embeddings are on, from {folder}." if folder else "Embeddings are off.")


def _say_hit(hit: Hit, lead: str, *, is_in_full: bool) -> None:
    place, standing = f"{in_full(hit.path) if is_in_full else hit.path}:{hit.line}", ", ".join(citing.standing(hit))
    say_text(f"{lead}{place}  {citing.marked(hit).expandtabs(4)}" + (f"  ({standing})" if standing else ""))
