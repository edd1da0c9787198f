"""The tasks' files, and the table of those that are open (protocol/TABLES.md, "Tasks").

A task runs only while it has a row, which holds the digest of its first line. So a program that can only write files
can neither start a task nor change its goal, and cannot approve a step.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from msgspec import Struct

from soulchain import layout
from soulchain.base import json_lines
from soulchain.base.errors import UserError
from soulchain.base.jobs import Job
from soulchain.base.signals import Signal
from soulchain.base.text import decoded
from soulchain.base.times import time_of
from soulchain.features.tasks.api import Task, TaskCost
from soulchain.features.tasks.log import AnyLine, Started, digest_of, task_of
from soulchain.sync.catalog import Catalog
from soulchain.sync.files import Files
from soulchain.sync.forgetting.rules import FORGETS
from soulchain.sync.replica import rows
from soulchain.sync.replica.handle import Version
from soulchain.sync.replica.replica import Replica

TASKS = "/tasks"
ID_BYTES = 8
ENDED_KEPT = 50


class Assignment(Struct, frozen=True):
    path: str
    device: str
    order: int
    digest: str


@dataclass(frozen=True)
class TaskFile:
    path: str
    first: Started
    lines: list[AnyLine]

    @cached_property
    def task(self) -> Task:
        return task_of(self.first, self.lines)

    @property
    def question(self) -> str:
        """The key of the owner's word on the latest step. It fits no other step, and no altered one."""
        return f"{self.first.id}.{digest_of(self.lines[-1])}"


class TaskBook:
    def __init__(self, replica: Replica, files: Files, catalog: Catalog, changes: Signal[list[bytes]]) -> None:
        self.replica, self.files, self._catalog = replica, files, catalog
        self.changes = Signal[None](replica.world)
        """Whatever a request here may be waiting for."""
        self._watched = {replica.keys.tag(path) for path in (TASKS, FORGETS)}
        self._cache: dict[str, tuple[Version, TaskFile | None]] = {}
        changes.connect(self._follow)

    def assignments(self) -> dict[str, Assignment]:
        """By id, oldest first."""
        found = rows.decoded(self.replica.open(TASKS), Assignment).items()
        return dict(sorted((each for each in found if layout.TASK_LOG.fullmatch(each[1].path)), key=_by_order))

    def read(self, path: str) -> TaskFile | None:
        """None if it has no goal, or this device cannot read it."""
        self._watched.add(self.replica.keys.tag(path))
        with suppress(UserError):
            version = dict(self.files.open(path).version)
            if path not in self._cache or self._cache[path][0] != version:
                self._cache[path] = version, _file_of(path, self.files.read(path))
            return self._cache[path][1]
        return None

    def has_arrived(self, path: str) -> bool:
        with suppress(UserError):
            return bool(self.files.open(path).version)
        return False

    def all(self) -> Job[list[TaskFile]]:
        """Oldest first."""
        found = []
        for folder in layout.TASK_FOLDERS.values():
            for each in (yield from self._catalog.listings(folder)):
                if each.exists and layout.TASK_LOG.fullmatch(each.path) and (file := self.read(each.path)):
                    found.append(file)
                    yield None
        self._cache = {each.path: self._cache[each.path] for each in found if each.path in self._cache}
        return sorted(found, key=lambda each: (each.first.time, each.first.id))

    def begin(self, first: Started, known: list[TaskFile]) -> None:
        """The oldest of the `known` make room."""
        language = layout.language_of(decoded(self.files.read(layout.LANGUAGE_FILE)))
        path, assigned = layout.task_path(language, first.id), self.assignments()
        order = max((each.order for each in assigned.values()), default=0) + 1
        with self.replica.database.transaction():
            for old in [each for each in known if each.first.id not in assigned][:-ENDED_KEPT]:
                self.files.write(old.path, None)
            self.files.write(path, json_lines.appended(b"", [first]))
            self.replica.put(TASKS, {first.id: rows.encoded(Assignment(path, first.device, order, digest_of(first)))})

    def append(self, file: TaskFile, kind: type[AnyLine], cost: TaskCost, **fields: Any) -> AnyLine:
        world, sources = self.replica.world, list(dict.fromkeys([file.first.id, file.lines[-1].id]))
        line = kind(world.entropy(ID_BYTES).hex(), sources, time_of(world.clock_ms()), cost, **fields)
        self.files.edit(file.path, lambda old: json_lines.appended(old, [line]))
        return line

    def decide(self, file: TaskFile, is_approved: bool) -> None:
        self.replica.put(TASKS, {file.question: "yes" if is_approved else "no"})

    def decision_on(self, file: TaskFile) -> str | None:
        return self.replica.open(TASKS).table.items().get(file.question)

    def close(self, id: str) -> None:
        keys = self.replica.open(TASKS).table.items()
        self.replica.put(TASKS, {key: None for key in keys if key.partition(".")[0] == id})

    def _follow(self, tags: list[bytes]) -> None:
        if not self._watched.isdisjoint(tags):
            self.changes.send(None)


def _by_order(item: tuple[str, Assignment]) -> tuple[int, str]:
    return item[1].order, item[0]


def _file_of(path: str, content: bytes | None) -> TaskFile | None:
    lines = json_lines.items(content, cast(type[AnyLine], AnyLine))
    is_task = bool(lines) and path.endswith(f"/{lines[0].id}.jsonl")
    return TaskFile(path, lines[0], lines) if is_task and isinstance(lines[0], Started) else None
