"""`graph` and its commands."""

import click

from soulchain.base.errors import UserError
from soulchain.base.formatting import count
from soulchain.features.graph.api import Entity, Graph, Relation
from soulchain.frontends.cli.options import (
    folder_option,
    json_option,
    open_soul,
    soul_option,
)
from soulchain.frontends.cli.output import say, say_json, say_text

_at_option = click.option("--at", metavar="TIME", help='As it was then: an ISO date or time, or "2 days ago".')
_mermaid_option = click.option("--mermaid", is_flag=True, help="Print a Mermaid flowchart.")


@click.group(invoke_without_command=True)
@_at_option
@_mermaid_option
@folder_option
@soul_option
@json_option
@click.pass_context
def graph(ctx: click.Context, at: str | None, mermaid: bool, as_json: bool) -> None:
    """Show, search or edit the knowledge graph."""
    if ctx.invoked_subcommand is None:
        _print(_read(at), mermaid=mermaid, as_json=as_json)
    elif at is not None or mermaid or as_json:
        raise click.UsageError(f'Put the options after "{ctx.invoked_subcommand}".')


@graph.command("list")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@_at_option
@_mermaid_option
@folder_option
@soul_option
@json_option
def list_(names: tuple[str, ...], at: str | None, mermaid: bool, as_json: bool) -> None:
    """Show all entities, or the named ones, with their relations."""
    whole = _read(at)
    names = tuple(map(whole.spelled, names))
    if missing := set(names) - {entity.name for entity in whole.entities}:
        raise _no_entity(min(missing))
    _print(whole.select(names) if names else whole, mermaid=mermaid, as_json=as_json)


@graph.command()
@click.argument("query")
@_at_option
@_mermaid_option
@folder_option
@soul_option
@json_option
def search(query: str, at: str | None, mermaid: bool, as_json: bool) -> None:
    """Show the entities that hold this text, in any case."""
    _print(_read(at).search(query), mermaid=mermaid, as_json=as_json)


@graph.command()
@click.argument("name")
@click.argument("observations", metavar="[OBSERVATION]...", nargs=-1)
@click.option("--type", "kind", metavar="TYPE", help="What a new entity is, such as person.")
@folder_option
@soul_option
@json_option
def add(name: str, observations: tuple[str, ...], kind: str | None, as_json: bool) -> None:
    """Add observations to an entity. With --type, create it if it is new."""
    texts = list(dict.fromkeys(observations))
    with open_soul() as soul:
        (name,) = _spelled(soul.graph(), name)
        is_new = kind is not None and bool(soul.add_entities([Entity(name, kind, texts)]))
        if not (found := soul.graph().select([name]).entities):
            raise UserError(f"The graph has no entity {name!r}. To create it, add --type, such as --type person.")
        if kind not in (None, found[0].type):
            raise UserError(f"{name!r} exists, with the type {found[0].type!r}. Leave out --type, or use another name.")
        added = texts if is_new else soul.add_observations([(name, texts)])[0]
    if as_json:
        say_json({"is_new": is_new, "added": added})
    else:
        say(f"{'Created' if is_new else 'Updated'} {name}, with {count(len(added), 'new observation')}.")


@graph.command()
@click.argument("name")
@click.argument("observations", metavar="[OBSERVATION]...", nargs=-1)
@folder_option
@soul_option
@json_option
def remove(name: str, observations: tuple[str, ...], as_json: bool) -> None:
    """Remove observations, or with none the entity and its relations."""
    with open_soul() as soul:
        if (known := soul.graph().spelled(name)) != name:  # or removing "mara" twice would remove "Mara" too
            raise UserError(f"The graph has no entity {name!r}. If you mean {known!r}, write it so.")
        if not observations:
            if not (removed := soul.delete_entities([name])):
                raise _no_entity(name)
        elif not (found := soul.graph().select([name]).entities):
            raise _no_entity(name)
        elif missing := set(observations) - set(found[0].observations):
            raise UserError(f'{name!r} has no observation {min(missing)!r}. "soulchain graph list" shows their words.')
        else:
            removed = soul.delete_observations([(name, list(observations))])[0]
    what = count(len(removed), "observation") if observations else f"{name} and its relations"
    say_json({"removed": removed}) if as_json else say(f"Removed {what}.")


@graph.command()
@click.argument("source")
@click.argument("relation")
@click.argument("target")
@folder_option
@soul_option
@json_option
def link(source: str, relation: str, target: str, as_json: bool) -> None:
    """Add a relation, such as: Ada owns Puffin."""
    with open_soul() as soul:
        source, target = _spelled(soul.graph(), source, target)
        added = soul.add_relations([Relation(source, relation, target)])
    say_json({"added": added}) if as_json else say("Linked." if added else "They were linked already.")


@graph.command()
@click.argument("source")
@click.argument("relation")
@click.argument("target")
@folder_option
@soul_option
@json_option
def unlink(source: str, relation: str, target: str, as_json: bool) -> None:
    """Remove a relation."""
    with open_soul() as soul:
        source, target = _spelled(soul.graph(), source, target)
        if not (removed := soul.delete_relations([Relation(source, relation, target)])):
            raise UserError('The graph has no such relation. "soulchain graph list" shows those that it has.')
    say_json({"removed": removed}) if as_json else say("Unlinked.")


def _read(at: str | None) -> Graph:
    with open_soul() as soul:
        return soul.graph(at)


def _spelled(whole: Graph, *names: str) -> list[str]:
    spelled = [*map(whole.spelled, names)]
    for given, known in zip(names, spelled, strict=True):
        if given != known:
            click.echo(f"Taking {given!r} for {known!r}.", err=True)
    return spelled


def _no_entity(name: str) -> UserError:
    return UserError(f'The graph has no entity {name!r}. Look for it with "soulchain graph search".')


def _print(shown: Graph, *, mermaid: bool, as_json: bool) -> None:
    if as_json:
        say_json({"mermaid": shown.mermaid()} if mermaid else shown)
        return
    for line in shown.mermaid().split("\n") if mermaid else _lines(shown):
        say_text(line)


def _lines(shown: Graph) -> list[str]:
    lines = []
    for entity in shown.entities:
        lines += [f"{entity.name} ({entity.type})", *(f"  - {text}" for text in entity.observations)]
    if shown.entities and shown.relations:
        lines.append("")
    lines += [f"{each.source} --{each.type}--> {each.target}" for each in shown.relations]
    return lines or ["No entities."]
