"""Giving the companion tasks, and saying where they may work (docs/guides/tasks.md)."""

from collections.abc import Sequence
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.paths import Location, located
from soulchain.features.folders.api import ListFolders
from soulchain.features.tasks import api
from soulchain.features.tasks.api import CommandLeave, Task, TaskCall, TaskFolder
from soulchain.rpc.caller import Caller


class TaskMethods(Caller):
    def start_task(self, goal: str, *, folder: Location | None = None, device: str | None = None) -> str:
        """Gives its id at once. `folder` is one that this device allows, and `device` the one that is to work on it."""
        if folder is not None and device:
            raise UserError("A folder is one of this device's. Give either a folder or a device.")
        path = "" if folder is None else str(located(folder))
        return self._ask(api.StartTask(goal, [], is_own_idea=False, folder=path, device=device or ""))

    def tasks(self) -> list[Task]:
        """The open ones and the latest that have ended, of every device, oldest first."""
        return self._ask(api.ListTasks())

    def task(self, id: str) -> Task:
        """One task, with its steps, evidence and cost. The beginning of its id will do."""
        return self._ask(api.GetTask(id))

    def cancel_task(self, id: str) -> None:
        """End a task. What it has changed stays changed."""
        self._ask(api.CancelTask(id))

    def decide_step(self, id: str, call: TaskCall, is_approved: bool) -> None:
        """Say yes or no to the call of a task's latest step."""
        self._ask(api.DecideStep(id, call, is_approved))

    def task_folders(self) -> list[TaskFolder]:
        """Where tasks may work on this device."""
        return self._ask(api.ListTaskFolders())

    def allow_task_folder(
        self,
        folder: Location,
        *,
        edits: bool = False,
        commands: CommandLeave = "off",
        programs: Sequence[Location] = (),
    ) -> TaskFolder:
        """Let tasks on this device read there. It replaces what was allowed there before."""
        souls = [located(each.path) for each in self._ask(ListFolders()) if each.path]
        path, *others = (str(_checked(located(each), souls)) for each in (folder, *programs))
        self._ask(api.SetTaskFolder(path, allowed := TaskFolder(path, edits, commands, others)))
        return allowed

    def revoke_task_folder(self, folder: Location) -> None:
        """Take back all that was allowed there. A task at work in it fails before its next step."""
        self._ask(api.SetTaskFolder(str(located(folder)), None))


def _checked(path: Path, souls: list[Path]) -> Path:
    if not path.is_dir():
        raise UserError(f"{path} is not a directory. Check the path.")
    if Path.home().resolve().is_relative_to(path):
        raise UserError(f"{path} holds every program's settings and logins. Give a directory inside your home.")
    if any(map(path.is_relative_to, souls)):
        raise UserError(f"{path} belongs to the soul, which tasks leave alone. Give a directory outside it.")
    return path
