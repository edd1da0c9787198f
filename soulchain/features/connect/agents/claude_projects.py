"""Where Claude Code keeps each project's memory, and which folder of the soul that is.

Claude Code names a project by its path, as a slug that differs between devices. We name it by its git remote, and with
no remote by its path from the home directory. Only `memory/` is ever taken. The transcripts beside it are never opened.
"""

import hashlib
import os
import re
import struct
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from soulchain.base.errors import UserError
from soulchain.base.paths import located
from soulchain.features.connect import config_file, git
from soulchain.features.connect.folders import attached, holder
from soulchain.features.connect.setup import AgentFolder
from soulchain.features.folders.api import SoulFolder

SLUG_LETTERS_MAX = 200
NAME_LETTERS_MAX = 40

_SHARED = "claude-code:all projects"


def base() -> Path:
    return located(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def state_file() -> Path:
    return (base() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"


def project_of(directory: Path) -> Path:
    return git.repository_of(directory) or directory


def slug(project: Path) -> str:
    path = unicodedata.normalize("NFC", str(project))
    if len(whole := _dashed(path)) <= SLUG_LETTERS_MAX:
        return whole
    checksum, digits = 0, ""
    for (unit,) in struct.iter_unpack("<H", path.encode("utf-16-le", "surrogatepass")):
        checksum = (checksum * 31 + unit + 2**31) % 2**32 - 2**31  # as a signed 32-bit number
    rest = abs(checksum)
    while rest:
        rest, digit = divmod(rest, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{whole[:SLUG_LETTERS_MAX]}-{digits or 0}"


def memory_of(project: Path) -> Path | None:
    """None if Claude Code keeps no memory for it."""
    settings = _settings(base() / "settings.json") | _project_settings(project)
    if settings.get("autoMemoryEnabled") is False:
        return None
    chosen = settings.get("autoMemoryDirectory")
    if isinstance(chosen, str) and (chosen.startswith("~/") or os.path.isabs(chosen)):
        return located(chosen)
    fixed = os.environ.get("CLAUDE_CONFIG_DIR") and os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    return located(base() / "projects" / (fixed or slug(project)) / "memory")


def folder_for(project: Path, folders: Sequence[SoulFolder]) -> AgentFolder | None:
    """None for a project that is not worth a folder yet, or that must not get one unasked."""
    # A repository that was merely cloned could otherwise have any directory of the user's synced.
    if (memory := memory_of(project)) is None or _moves_its_memory(project):
        return None
    held = holder(folders, memory)
    if memory != _usual_memory(project):
        return AgentFolder("claude-code", _SHARED, memory)
    by_path = _named(project.name, f"claude-code:{_from_home(project)}", memory)
    if held and held.origin != by_path.origin:
        return AgentFolder(held.name, held.origin, memory)
    if holder(folders, project) and not _holds_notes(memory):
        return None  # such as a projectSoul clone, whose memory is the folder itself
    if remote := git.remote_of(project):
        by_remote = _named(remote.rpartition("/")[2], f"git:{remote}", memory)
        if (rival := attached(folders).get(by_remote.name)) is None:
            return AgentFolder(by_remote.name, by_remote.origin, memory, replaces=held.name if held else "")
        if not held and _is_left_behind(rival):
            return AgentFolder(by_remote.name, by_remote.origin, memory, replaces=by_remote.name)
    is_known = any(folder.origin == by_path.origin for folder in folders)
    return by_path if is_known or _holds_notes(memory) else None


def survey(folders: Sequence[SoulFolder]) -> tuple[list[AgentFolder], list[str]]:
    """The folders of all projects that Claude Code has seen here, and what the user should know of the others."""
    slugs = sorted(each.name for each in base().glob("projects/*/"))
    listed = config_file.load(state_file()).get("projects")
    directories = [Path(each) for each in (listed if isinstance(listed, dict) else ()) if os.path.isdir(each)]
    directories += [path for each in slugs for path in _paths_of(each)]
    projects = {project_of(each.resolve()) for each in directories}
    found: dict[Path, AgentFolder] = {}
    notes, expected = [], list(folders)
    # Of two clones, the one with notes gets the remote's name.
    for project in sorted(projects, key=lambda each: (not _holds_notes(_usual_memory(each)), each)):
        if (wanted := folder_for(project, expected)) and wanted.path not in found:
            found[wanted.path] = wanted
            if wanted.replaces or not holder(expected, wanted.path):
                expected = [each for each in expected if each.name not in (wanted.name, wanted.replaces)]
                expected.append(SoulFolder(wanted.name, str(wanted.path), 0, wanted.origin))
        elif _moves_its_memory(project) and (memory := memory_of(project)) and not holder(expected, memory):
            notes.append(f'{project} keeps its memory in {memory}. To sync that, use "soulchain folder add".')
    used = set(map(_usual_memory, projects))
    for memory in (located(base() / "projects" / each / "memory") for each in slugs):
        if memory not in used and _holds_notes(memory) and not holder(folders, memory):
            notes.append(f'{memory} is left out: no project uses it. To sync it, use "soulchain folder add".')
    return list(found.values()), notes


def _named(title: str, origin: str, memory: Path) -> AgentFolder:
    stem = re.sub(r"[^a-z0-9]+", "-", unicodedata.normalize("NFC", title).lower())[:NAME_LETTERS_MAX].strip("-")
    return AgentFolder(f"{stem or 'project'}-{hashlib.sha256(origin.encode()).hexdigest()[:6]}", origin, memory)


def _from_home(project: Path) -> str:
    home = Path.home().resolve()
    path = "~" / project.relative_to(home) if project.is_relative_to(home) else project
    return unicodedata.normalize("NFC", path.as_posix()).encode(errors="replace").decode()


def _usual_memory(project: Path) -> Path:
    return located(base() / "projects" / slug(project) / "memory")


def _holds_notes(memory: Path) -> bool:
    return any(memory.glob("*.md"))


def _is_left_behind(memory: Path) -> bool:
    """Whether this is the memory of a project that has since been moved or deleted."""
    name = memory.parent.name
    return memory.parent.parent == base() / "projects" and len(name) <= SLUG_LETTERS_MAX and not any(_paths_of(name))


def _paths_of(name: str) -> Iterator[Path]:
    """The directories that have this slug. A dash may stand for any sign, so only the disk can tell."""
    drive = re.match(r"([A-Za-z])--", name)
    if drive or name.startswith("-"):
        yield from _below(Path(f"{drive[1]}:/"), name[3:]) if drive else _below(Path("/"), name[1:])


def _below(directory: Path, rest: str) -> Iterator[Path]:
    with suppress(OSError):
        for entry in sorted(os.listdir(directory)):
            part = _dashed(unicodedata.normalize("NFC", entry))
            if rest == part and os.path.isdir(directory / entry):
                yield directory / entry
            elif rest.startswith(f"{part}-"):
                yield from _below(directory / entry, rest[len(part) + 1 :])


def _dashed(path: str) -> str:
    """JavaScript counts a character such as an emoji as two."""
    return re.sub(r"[^A-Za-z0-9]", lambda found: "--" if found[0] > "\uffff" else "-", path)


def _moves_its_memory(project: Path) -> bool:
    return "autoMemoryDirectory" in _project_settings(project)


def _project_settings(project: Path) -> dict[str, Any]:
    if (own := project / ".claude") == base():
        return {}  # the home directory's are the user's
    return _settings(own / "settings.json") | _settings(own / "settings.local.json")


def _settings(path: Path) -> dict[str, Any]:
    try:
        return config_file.load(path)
    except UserError:
        return {}  # Claude Code passes over a broken file too
