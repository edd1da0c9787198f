"""An entry in the desktop's menu of programs. On each platform it is made of plain files."""

import os
import plistlib
import re
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from soulchain.base.errors import UserError


@dataclass(frozen=True)
class LauncherSpec:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str]
    icon: Path
    mark: str
    """Letters, digits and spaces, by which a launcher is known as ours."""


@dataclass(frozen=True)
class MenuEntry:
    path: Path
    files: Mapping[Path, bytes]
    """The first holds the mark, and is what runs."""
    mark: str

    @property
    def is_installed(self) -> bool:
        try:
            return self.mark.encode() in next(iter(self.files)).read_bytes()
        except OSError:
            return False

    def add(self) -> None:
        if os.path.lexists(self.path) and not self.is_installed:
            raise UserError(f"{self.path} is there already, and does not open this soul. Remove it, and try again.")
        try:
            for path, content in self.files.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            next(iter(self.files)).chmod(0o755)
        except OSError as error:
            raise UserError(f"Cannot write {self.path}: {error.strerror}. Fix that, and try again.") from None

    def remove(self) -> bool:
        """Returns whether there was one. It deletes only what `add` wrote."""
        if not self.is_installed:
            return False
        try:
            for path in self.files:
                path.unlink(missing_ok=True)
        except OSError as error:
            raise UserError(f"Cannot remove {self.path}: {error.strerror}. Delete it yourself.") from None
        folders = {above for path in self.files for above in path.parents if above.is_relative_to(self.path)}
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()
        return True


def menu_entry(spec: LauncherSpec, platform: str = sys.platform) -> MenuEntry:
    for text in (*spec.command, *spec.environment.values(), str(spec.icon)):
        if not text.isprintable():
            raise UserError(f"{text!r} cannot be written into a launcher. Use a path without control characters.")
    return _PLATFORMS.get(platform, _desktop_entry)(spec)


def _desktop_entry(spec: LauncherSpec) -> MenuEntry:
    """As the Desktop Entry Specification has it: a word is quoted, and then the whole value is escaped."""
    words = ['"' + re.sub(r'["`$\\]', r"\\\g<0>", word).replace("%", "%%") + '"' for word in _with_env(spec)[1:]]
    fields = {
        "Type": "Application",
        "Name": spec.name,
        "Comment": "Talk to your companion",
        "Exec": " ".join(["env", *words]),
        "Icon": str(spec.icon),
        "Terminal": "false",
        "Categories": "Utility;",
    }
    lines = [f"# {spec.mark}", "[Desktop Entry]", *(f"{key}={text}" for key, text in fields.items())]
    path = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "applications", f"{spec.name}.desktop")
    return MenuEntry(path, {path: "\n".join([*lines, ""]).replace("\\", "\\\\").encode()}, spec.mark)


def _app_bundle(spec: LauncherSpec) -> MenuEntry:
    """Its script ends at once, since macOS would not start an app again that it thinks is running."""
    path = Path.home() / "Applications" / f"{spec.name}.app"
    script = f"#!/bin/sh\n# {spec.mark}\nnohup {shlex.join(_with_env(spec))} >/dev/null 2>&1 &\n"
    facts = {
        "CFBundleExecutable": "open",
        "CFBundleName": spec.name,
        "CFBundlePackageType": "APPL",
        "LSUIElement": True,
    }
    files = {path / "Contents/MacOS/open": script.encode(), path / "Contents/Info.plist": plistlib.dumps(facts)}
    return MenuEntry(path, files, spec.mark)


def _batch_file(spec: LauncherSpec) -> MenuEntry:
    """Unlike a shortcut, it can set variables."""
    settings = [f'set "{key}={value}"' for key, value in spec.environment.items()]
    start = " ".join([f'start "{spec.name}" /min', *(f'"{word}"' for word in spec.command)])
    lines = ["@echo off", f"rem {spec.mark}", "chcp 65001 >nul", "setlocal DisableDelayedExpansion", *settings, start]
    roaming = Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming")
    path = roaming / "Microsoft/Windows/Start Menu/Programs" / f"{spec.name}.cmd"
    return MenuEntry(path, {path: "\r\n".join([*lines, ""]).replace("%", "%%").encode()}, spec.mark)


def _with_env(spec: LauncherSpec) -> list[str]:
    return ["env", *(f"{key}={value}" for key, value in spec.environment.items()), *spec.command]


_PLATFORMS: dict[str, Callable[[LauncherSpec], MenuEntry]] = {"darwin": _app_bundle, "win32": _batch_file}
