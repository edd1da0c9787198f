"""A task's tools for one folder of this device. No edit replaces more than the text that it names."""

import codecs
import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Annotated

import msgspec
import trio

from soulchain.base.errors import UserError
from soulchain.base.formatting import escaped
from soulchain.base.paths import located
from soulchain.base.text import decoded
from soulchain.companion.mind.model import ToolCall, ToolSpec
from soulchain.companion.mind.ports import Body, Tool
from soulchain.companion.tools.fence import Fence, content_of, is_repository
from soulchain.companion.tools.texts import RESULT_LETTERS_MAX, arguments_of, bounded, failure, unknown
from soulchain.features.folders.api import ListFolders
from soulchain.features.memory.masking import mask
from soulchain.features.tasks.api import TaskFolder
from soulchain.features.tasks.work_api import COMMAND_TOOL
from soulchain.system import renaming, sandbox
from soulchain.system.flushing import flush_file

COMMAND_TIMEOUT_S = 600.0
LISTED_MAX = 200
MATCHES_MAX = 50
MATCH_LETTERS_MAX = 200
SEARCHED_BYTES_MAX = 256 << 20
PAGE_LETTERS = RESULT_LETTERS_MAX - 500

_Text = Annotated[str, msgspec.Meta(min_length=1)]


class _Use(msgspec.Struct, forbid_unknown_fields=True):
    """A misspelled argument must not leave its default in force."""

    def check(self, fence: Fence) -> object:
        """Raises `UserError` or `OSError` if a change has no clear target."""
        return None

    def run(self, fence: Fence) -> str:
        raise NotImplementedError


class _ListFiles(_Use):
    path: str = "."

    def run(self, fence: Fence) -> str:
        shown = (path for path, is_hidden in fence.walk(fence.inside(self.path)) if not is_hidden)
        names = [_name_of(path, fence) + "/" * path.is_dir() for path in islice(shown, LISTED_MAX + 1)]
        more = ["[There is more. List a folder.]"] * (len(names) > LISTED_MAX)
        return "\n".join([*sorted(names[:LISTED_MAX]), *more]) or "The folder is empty."


class _ReadFile(_Use):
    path: _Text
    line: Annotated[int, msgspec.Meta(ge=1)] = 1

    def run(self, fence: Fence) -> str:
        lines = _text_in(fence.inside(self.path)).splitlines()
        page = (rest := "\n".join(lines[self.line - 1 :]))[:PAGE_LETTERS]
        more = f"\n[It goes on at line {self.line + max(1, page.count(chr(10)))}.]" * (page != rest)
        return f"[{len(lines):,} lines in all.]\n{page}{more}"


class _SearchFiles(_Use):
    text: _Text
    path: str = "."

    def run(self, fence: Fence) -> str:
        top, wanted, found, left = fence.inside(self.path), self.text.casefold(), list[str](), SEARCHED_BYTES_MAX
        for path, is_hidden in fence.walk(top) if top.is_dir() else [(top, False)]:
            with suppress(UserError, OSError):  # a folder, or no text
                left -= len(text := "" if is_hidden else _text_in(path))
                hits = ((number, line) for number, line in enumerate(text.splitlines(), 1) if wanted in line.casefold())
                for number, line in islice(hits, MATCHES_MAX - len(found)):
                    start = max(0, line.casefold().find(wanted) - MATCH_LETTERS_MAX // 2)
                    near = mask(line[max(0, start - PAGE_LETTERS) : start + PAGE_LETTERS])  # a cut could hide a cue
                    shown = near.text if near.kinds else line[start:]
                    found.append(f"{_name_of(path, fence)}:{number}: {shown.strip()[:MATCH_LETTERS_MAX]}")
            if len(found) == MATCHES_MAX or left < 0:
                return "\n".join([*found, "[There may be more. Search a smaller folder.]"])
        return "\n".join(found) or "No file holds that text."


class _CreateFile(_Use):
    path: _Text
    text: str

    def check(self, fence: Fence) -> Path:
        if os.path.lexists(path := fence.inside(self.path)):
            raise UserError(f"{self.path} exists already.")
        return path

    def run(self, fence: Fence) -> str:
        (path := self.check(fence)).parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(self.text.encode())
            flush_file(file)
        return "Created."


class _EditFile(_Use):
    path: _Text
    old: _Text
    new: str

    def check(self, fence: Fence) -> tuple[Path, bytes]:
        """The file keeps its encoding and its line endings."""
        content = content_of(path := fence.inside(self.path))
        encoding = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(content[:2], "utf-8")
        try:
            text = content.decode(encoding)
        except UnicodeError:
            raise UserError(f"{self.path} is not in UTF-8 or UTF-16, so it cannot be edited.") from None
        old, new = self.old, self.new
        if "\r\n" in text and text.count("\r\n") == text.count("\n"):
            old, new = (each.replace("\r\n", "\n").replace("\n", "\r\n") for each in (old, new))
        if (first := text.find(old)) < 0 or first != text.rfind(old):
            raise UserError(f"The text to replace is {'not' if first < 0 else 'more than once'} in {self.path}.")
        if not os.access(path, os.W_OK):
            raise UserError(f"{self.path} is read-only.")
        return path, text.replace(old, new).encode(encoding)

    def run(self, fence: Fence) -> str:
        path, content = self.check(fence)
        with tempfile.TemporaryDirectory(prefix=".task-", dir=path.parent) as staging:
            with (staged := Path(staging, path.name)).open("wb") as file:
                file.write(content)
                flush_file(file)
            shutil.copymode(path, staged)
            renaming.replace(staged, path)
        return "Edited."


class _RunCommand(_Use):
    command: Annotated[str, msgspec.Meta(pattern=r"\A[^\x00]+\Z")]


_READING: dict[str, tuple[type[_Use], str]] = {
    "list_files": (_ListFiles, "List the files in the folder, or below a path in it."),
    "read_file": (_ReadFile, "Read a text file of the folder, from a line on."),
    "search_files": (_SearchFiles, "Find the lines that hold a text, in the folder or below a path in it."),
}
_EDITING: dict[str, tuple[type[_Use], str]] = {
    "create_file": (_CreateFile, "Write a new file."),
    "edit_file": (_EditFile, "Replace a text that stands exactly once in a file."),
}
_RUNNING: dict[str, tuple[type[_Use], str]] = {COMMAND_TOOL: (_RunCommand, "Run a shell command in the folder.")}


class LocalWorkshop:
    """A `Workshop`."""

    def __init__(self, body: Body, state_directory: Path) -> None:
        self._body, self._state_directory = body, state_directory

    async def bench(self, folder: TaskFolder) -> "FolderBench":
        souls = [each.path for each in await self._body.ask(ListFolders()) if each.path]
        return FolderBench(folder, [located(self._state_directory), *map(located, souls)])


class FolderBench:
    """A `Bench`."""

    def __init__(self, folder: TaskFolder, off_limits: Sequence[Path]) -> None:
        self._folder, self._off_limits, self._fence = folder, off_limits, Fence(Path(folder.path), off_limits)
        self._uses = _READING | (_EDITING if folder.edits else {}) | (_RUNNING if folder.commands != "off" else {})

    async def tools(self) -> Sequence[Tool]:
        return [
            Tool(_spec_of(name, *rest), name not in _READING, is_allowed=True, is_read_only=name in _READING)
            for name, rest in self._uses.items()
        ]

    async def flaw_in(self, call: ToolCall) -> str:
        try:
            await trio.to_thread.run_sync(self._use_in(call).check, self._fence)
        except _FAULTS as error:
            return _reason(error)
        return ""

    async def call(self, call: ToolCall) -> str:
        if call.name not in self._uses:
            return unknown(call)
        try:
            if isinstance(use := self._use_in(call), _RunCommand):
                return await self._run(use.command)
            return bounded(await trio.to_thread.run_sync(use.run, self._fence))
        except _FAULTS as error:
            return failure(_reason(error))

    def _use_in(self, call: ToolCall) -> _Use:
        return msgspec.convert(arguments_of(call), self._uses[call.name][0], strict=False)

    async def _run(self, command: str) -> str:
        is_free = self._folder.commands == "unsandboxed"
        confinement = None if is_free else await trio.to_thread.run_sync(self._confinement)
        with trio.move_on_after(COMMAND_TIMEOUT_S):
            status, printed = await sandbox.run_command(command, self._fence.root, confinement, PAGE_LETTERS)
            text = f"It ended with status {status}.\n{printed.decode(errors='replace')}"
            return failure(text) if status else bounded(text)
        return failure(f"It was stopped after {COMMAND_TIMEOUT_S:g} s.")

    def _confinement(self) -> sandbox.Confinement:
        fences = [self._fence, *(Fence(Path(each), self._off_limits) for each in self._folder.programs)]
        readable, hidden = [each.root for each in fences[1:]], []
        for path, is_hidden in (found for fence in fences for found in fence.walk(fence.root)):
            if is_hidden:
                hidden.append(path)
            elif is_repository(path):
                readable.append(path)
        return sandbox.Confinement(readable, list(dict.fromkeys(hidden)))


_FAULTS = (UserError, OSError, ValueError, msgspec.ValidationError)


def _spec_of(name: str, shape: type[_Use], description: str) -> ToolSpec:
    fields = msgspec.structs.fields(shape)
    kinds = {each.name: {"type": "integer" if isinstance(each.default, int) else "string"} for each in fields}
    required = [each.name for each in fields if each.required]
    return ToolSpec(name, description, {"type": "object", "properties": kinds, "required": required})


def _text_in(path: Path) -> str:
    if not (text := decoded(content := content_of(path))) and content.removeprefix(codecs.BOM_UTF8):
        raise UserError(f"{path.name} is not text.")
    return text


def _name_of(path: Path, fence: Fence) -> str:
    return escaped(path.relative_to(fence.root).as_posix())


def _reason(error: Exception) -> str:
    return escaped(f"{error.strerror}." if isinstance(error, OSError) and error.strerror else str(error))
