"""A nested list, in which each child belongs to one person. A person keeps their name when their line is rewritten."""

import re
from collections.abc import Callable
from random import Random

_NAME = re.compile(r"- (person\d+)")
_WORD = re.compile(r"mark\d{4}")


def edited(text: str, how: str, chance: Random, mint: Callable[[], str]) -> str:
    blocks = [block.splitlines(keepends=True) for block in re.split(r"(?m)^(?=- )", text) if block]
    people = [block for block in blocks if _NAME.match(block[0])]
    if how == "sort":
        people.sort(reverse=chance.random() < 0.5)
    elif not people or (how == "add" and chance.random() < 0.3):
        word = mint()
        block = [f"- person{word[4:]} is {word}\n", *(_child(mint) for _ in range(chance.randrange(3)))]
        people.insert(chance.randint(0, len(people)), block)
    elif len(block := chance.choice(people)) == 1 or how == "add" or chance.random() < 0.3:
        _edit_person(people, block, how, chance, mint)
    else:
        child = block.pop(at := chance.randrange(1, len(block)))
        if how == "rewrite":
            block.insert(at, _child(mint))
        elif how == "move":
            block = chance.choice(people)
            block.insert(chance.randint(1, len(block)), child)
    orphans = [block for block in blocks if not _NAME.match(block[0])]
    return "".join(line for block in orphans + people for line in block)


def people_in(content: bytes | None) -> set[str]:
    return {name.decode() for name in re.findall(_NAME.pattern.encode(), content or b"")}


def descriptions_in(content: bytes | None) -> list[tuple[str, str]]:
    """Each person, with the word of their own line."""
    return re.findall(f"{_NAME.pattern} is ({_WORD.pattern})", (content or b"").decode())


def parents_in(content: bytes | None) -> dict[str, str]:
    """The word of each child, with the person that it stands under."""
    parents, person = {}, "nobody"
    for line in (content or b"").decode().splitlines():
        if name := _NAME.match(line):
            person = name[1]
        else:
            parents |= dict.fromkeys(_WORD.findall(line), person)
    return parents


def _edit_person(people: list[list[str]], block: list[str], how: str, chance: Random, mint: Callable[[], str]) -> None:
    if how == "add":
        block.insert(chance.choice([len(block), chance.randint(1, len(block))]), _child(mint))
    elif how == "rewrite":
        block[0] = _WORD.sub(mint(), block[0])
    else:
        people.remove(block)
        if how == "move":
            people.insert(chance.randint(0, len(people)), block)


def _child(mint: Callable[[], str]) -> str:
    return f"  - likes {mint()}\n"
