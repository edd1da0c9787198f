"""What `status` says of the graphs: whatever is in their files and would be missed."""

from collections.abc import Iterator

from soulchain.base.errors import UserError
from soulchain.base.soul_paths import MAIN, join
from soulchain.features.graph.file import GraphFile
from soulchain.layout import GRAPH_PATHS, OLD_GRAPH_PATH
from soulchain.sync.replica.folders import FolderTable
from soulchain.sync.replica.replica import Replica

EXAMPLES_MAX = 5

_ROWS = (
    'An entity needs "type": "entity", a "name", and texts as its "entityType" and in its list of "observations". '
    'A relation needs "type": "relation", "from", "to" and "relationType".'
)


class GraphNotices:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._known: dict[str, tuple[int, list[tuple[str, str]]]] = {}  # a monitor asks every few seconds

    def all(self) -> Iterator[tuple[str, str]]:
        for folder in dict.fromkeys([MAIN, *FolderTable(self._replica).origins()]):
            paths = (join(folder, name) for name in (*GRAPH_PATHS, OLD_GRAPH_PATH))
            files = tuple((path, content) for path in paths if (content := self._content(path)) is not None)
            if folder not in self._known or self._known[folder][0] != hash(files):
                self._known[folder] = hash(files), [*_notices(files)]
            yield from self._known[folder][1]

    def _content(self, path: str) -> bytes | None:
        handle = self._replica.open_file(self._replica.keys.tag(path))
        file = handle.document.render() if handle else None
        return file.content if file and isinstance(file.content, bytes) else None


def _notices(files: tuple[tuple[str, bytes], ...]) -> Iterator[tuple[str, str]]:
    used = ""
    for path, content in files:
        is_old = path.endswith(OLD_GRAPH_PATH)
        try:
            file = GraphFile(content)
        except UserError as error:
            yield from [] if is_old else [(path, str(error))]
            used = used or path
            continue
        graph = file.graph()
        if not (used or is_old):
            used = path
            if numbers := file.misunderstood_lines():
                yield path, f"The graph leaves out all or part of {_some('line', [*map(str, numbers)])}. {_ROWS}"
            if twins := [" and ".join(map(repr, names)) for names in graph.spellings().values() if len(names) > 1]:
                yield path, f"These names differ only in how they are written, and count apart: {_some('', twins)}."
        elif graph.entities or graph.relations:
            step = f"Move its lines to {used}." if used else f"Rename it to {GRAPH_PATHS[-1]}."
            yield path, f"It holds a knowledge graph, which the graph's tools do not read. {step}"


def _some(noun: str, items: list[str]) -> str:
    more = f" and {len(items) - EXAMPLES_MAX} more" if len(items) > EXAMPLES_MAX else ""
    return f"{noun}{'s' * bool(noun and items[1:])} {', '.join(items[:EXAMPLES_MAX])}{more}".lstrip()
