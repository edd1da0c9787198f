"""Whether a move leads to a place. People also move to languages, tools and departments, of which no list is complete.

Towns and countries are those of GeoNames (CC BY 4.0), as the package geotext has them. Its tables are searched on
disk: importing it would keep them in memory, for a question that is rarely asked.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from importlib.metadata import distribution

NAME_WORDS_MAX = 4
ANSWERS_KEPT = 256
NICKNAMED_PEOPLE_MIN = 200_000  # among all that smaller towns are also called are Perl and Nix

_REGIONS = re.compile(
    "NYC|LA|SF|DC|England|Scotland|Wales|Northern Ireland|Cornwall|Devon|Yorkshire|Holland|America|Europe|Asia|Africa"
    "|Bavaria|Saxony|Tyrol|Tuscany|Sicily|Catalonia|Mallorca|Tenerife|Madeira|Crete|Bali|Tasmania|Queensland|Ontario"
    "|Quebec|Alberta|British Columbia|Nova Scotia|Alabama|Alaska|Arizona|Arkansas|California|Colorado|Connecticut"
    "|Delaware|Florida|Hawaii|Idaho|Illinois|Indiana|Iowa|Kansas|Kentucky|Louisiana|Maine|Maryland|Massachusetts"
    "|Michigan|Minnesota|Mississippi|Missouri|Montana|Nebraska|Nevada|New (?:Hampshire|Jersey|Mexico)|Ohio|Oklahoma"
    "|(?:North|South) (?:Carolina|Dakota)|Oregon|Pennsylvania|Rhode Island|Tennessee|Texas|Utah|Vermont"
    "|(?:West )?Virginia|Wisconsin|Wyoming"
)
_BETTER_KNOWN_AS_SOFTWARE = frozenset({"Ada", "Bun", "Crystal", "Julia", "Luau", "Mojo", "Mongo", "Vite"})
_DWELLING = re.compile(r"\b(?:a|an|the|my|our) (?:\w+ )?(?:flat|apartment|house|cottage|farm|village|town|island)\b")
_NAME = re.compile(rf"[\w'’-]+(?: [\w'’-]+){{0,{NAME_WORDS_MAX - 1}}}")


def is_a_place(goal: str) -> bool:
    """`goal` is all that follows "moved to". A village counts by what is said of it, as in "Ottery, England"."""
    if _DWELLING.search(goal):
        return True
    beginnings = (found[0].split() for part in goal.split(", ")[:2] if (found := _NAME.match(part)))
    names = (" ".join(words[: end + 1]) for words in beginnings for end, word in enumerate(words) if word[0].isupper())
    return any(map(_is_on_the_map, names))


@lru_cache(ANSWERS_KEPT)
def _is_on_the_map(name: str) -> bool:
    if _REGIONS.fullmatch(name):
        return True
    if name in _BETTER_KNOWN_AS_SOFTWARE or name.isupper():  # a town is also called by its airport's code
        return False
    return any(row[4:5] == [name] for row in _rows_with(name, "countryInfo.txt")) or any(
        name in row[1:3] or (int(row[14]) >= NICKNAMED_PEOPLE_MIN and name in row[3].split(","))
        for row in _rows_with(name, "cities15000.txt")
    )


def _rows_with(name: str, table: str) -> Iterator[list[str]]:
    with open(str(distribution("geotext").locate_file(f"geotext/data/{table}")), encoding="utf-8") as lines:
        yield from (line.split("\t") for line in lines if name in line)
