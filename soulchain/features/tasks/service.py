"""The owner's side of tasks. Where they may read, edit and run is local state, which nothing that syncs can change."""

from collections.abc import Callable
from dataclasses import replace

from soulchain.base import provenance
from soulchain.base.errors import UserError
from soulchain.base.formatting import some_of
from soulchain.base.jobs import Job
from soulchain.base.times import time_of
from soulchain.features.companion.api import MODELS, THINKING
from soulchain.features.tasks import api
from soulchain.features.tasks.api import Task, TaskCall, TaskCost, TaskFolder
from soulchain.features.tasks.book import ID_BYTES, TaskBook, TaskFile
from soulchain.features.tasks.log import Ended, Started
from soulchain.features.thoughts.api import Retract
from soulchain.rpc.request import Requester
from soulchain.rpc.router import Route, route
from soulchain.sync.leases import Leases
from soulchain.sync.replica.replica import device_id
from soulchain.sync.replica.roster import Roster
from soulchain.sync.store.local_state import LocalState, LocalTable

OPEN_MAX = 20
OPEN_IDEAS_MAX = 3  # so that they never take the owner's room
SALT_BYTES = 16

_NO_MODEL = 'Give it one with "soulchain model use".'
_UNASSIGNED = "It did not end by itself, and will not go on: its file was restored, or written by another program."


class TaskService:
    def __init__(
        self,
        book: TaskBook,
        local_state: LocalState,
        leases: Leases,
        device: str,
        mask: Callable[[str], tuple[str, list[str]]],
        is_running: Callable[[], bool],
        ask: Requester,
    ) -> None:
        self._book, self._replica, self._roster = book, book.replica, Roster(book.replica)
        self._folders, self._ask = LocalTable(local_state, "task folders", TaskFolder), ask
        self._leases, self._device, self._mask, self._is_running = leases, device, mask, is_running

    def routes(self) -> list[Route]:
        return [
            route(api.StartTask).to(self.start),
            route(api.ListTasks).to(self.tasks),
            route(api.GetTask).to(self.task),
            route(api.CancelTask).to(self.cancel),
            route(api.DecideStep).to(self.decide),
            route(api.ListTaskFolders).to(self.folders),
            route(api.SetTaskFolder).to(self.set_folder),
        ]

    def start(self, goal: str, sources: list[str], is_own_idea: bool, folder: str = "", device: str = "") -> Job[str]:
        if not 0 < len(goal := goal.strip()) <= api.GOAL_LETTERS_MAX:
            raise UserError(f"Say what the task is to do, in at most {api.GOAL_LETTERS_MAX:,} characters.")
        if not all(map(provenance.is_id, sources)):
            raise UserError("A task's sources are ids, of 12 or more hex digits. Give those.")
        if folder and folder not in [each.path for each in self._folders]:
            raise UserError(f'This device does not allow {folder}. Run "soulchain task allow" with it first.')
        known, world = (yield from self._book.all()), self._replica.world
        goal, device = self._mask(goal)[0], self._device_for(device, has_folder=bool(folder))
        name = self._replica.keys.tag(f"/tasks/{device}/{sorted(sources)}/{goal}")
        id = (name[:ID_BYTES] if sources else world.entropy(ID_BYTES)).hex()
        if all(each.first.id != id for each in known):
            assigned = self._book.assignments()
            if sum(each.first.id in assigned for each in known) >= (OPEN_IDEAS_MAX if is_own_idea else OPEN_MAX):
                raise UserError('Too many tasks are open. Wait, or end one with "soulchain task cancel".')
            time, salt = time_of(world.clock_ms()), world.entropy(SALT_BYTES).hex()
            self._book.begin(Started(id, sources, time, TaskCost(), goal, device, salt, folder, is_own_idea), known)
        return id

    def tasks(self) -> Job[list[Task]]:
        return [self._shown(each.task) for each in (yield from self._book.all())]

    def task(self, id: str) -> Job[Task]:
        return self._shown((yield from self._find(id)).task)

    def cancel(self, id: str) -> Job[None]:
        file = yield from self._find(id)
        if (task := self._shown(file.task)).has_ended:
            raise UserError(f'That task has ended already. See "soulchain task show {task.id}".')
        with self._replica.database.transaction():
            self._book.append(file, Ended, task.cost, state="cancelled")
            self._book.close(task.id)
        yield from self._ask(Retract(file.lines[-1].id))  # its question, if that has yet to be sent

    def decide(self, id: str, call: TaskCall, is_approved: bool) -> Job[None]:
        file = yield from self._find(id)
        if (task := self._shown(file.task)).state != "asking" or task.steps[-1].call != call:
            raise UserError(f'That task does not wait for a yes to this step. See "soulchain task show {task.id}".')
        self._book.decide(file, is_approved)

    def folders(self) -> list[TaskFolder]:
        return sorted(self._folders, key=lambda each: each.path)

    def set_folder(self, path: str, folder: TaskFolder | None) -> None:
        if folder:
            self._folders.put(path, folder)
        elif self._folders.get(path):
            self._folders.remove(path)
        else:
            raise UserError(f'This device does not allow {path}. See "soulchain task folders".')

    def _device_for(self, wanted: str, *, has_folder: bool) -> str:
        """This one if it can, since a goal most likely speaks of the files here."""
        models = self._replica.open(MODELS).table.items()
        able = {device: each.name for each in self._roster.members() if (device := device_id(each.key)) in models}
        if has_folder:
            if self._device not in able:
                raise UserError(f"Only this device can work in its folders, and it has no model. {_NO_MODEL}")
            return self._device
        if not able:
            raise UserError(f"No device has a model. {_NO_MODEL}")
        if not wanted:
            return next(each for each in (self._device, self._leases.holder(THINKING), *able) if each and each in able)
        if len(found := [device for device, name in able.items() if wanted in (device, name)]) != 1:
            choices = some_of([f"{name} ({device})" for device, name in able.items()])
            raise UserError(f"{wanted!r} is not exactly one of the devices with a model. Choose one of {choices}.")
        return found[0]

    def _find(self, id: str) -> Job[TaskFile]:
        found = [each for each in (yield from self._book.all()) if id and each.first.id.startswith(id.lower())]
        if len(found) != 1:
            how_many = "More than one" if found else "No"
            raise UserError(f'{how_many} task has an id that begins with {id!r}. See "soulchain task".')
        return found[0]

    def _shown(self, task: Task) -> Task:
        name = self._roster.name_of(task.device)
        if task.has_ended:
            return replace(task, device=name)
        if task.id not in self._book.assignments():
            return replace(task, device=name, state="failed", report=_UNASSIGNED)
        return replace(task, device=name, waits_for=self._obstacle_to(task, name))

    def _obstacle_to(self, task: Task, name: str) -> str:
        if task.device not in self._replica.open(MODELS).table.items():
            return f'a model on {name}: run "soulchain model use" there'
        if task.device == self._device and not self._is_running():
            return 'the node: run "soulchain start"'
        try:
            self._book.files.check_thawed()
        except UserError:
            return 'the end of the freeze: run "soulchain thaw"'
        if task.state == "asking":
            return f'your word: run "soulchain task yes {task.id}", or "no"'
        for id, each in self._book.assignments().items():
            other = self._book.read(each.path) if id != task.id and each.device == task.device else None
            if other and other.task.state in ("working", "asking"):
                return f"the end of task {id}"
        return "" if task.device == self._device else f"{name}, the only device that works on it"
