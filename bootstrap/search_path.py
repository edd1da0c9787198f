"""Puts a folder on the user's PATH for good, and takes it off: in a shell's start-up file, or in Windows' registry."""

from __future__ import annotations

import os
import shlex
import sys
from pathlib import Path

MARK = "# from soulchain's run.py install"


def has(folder: Path) -> bool:
    return folder in map(Path, os.get_exec_path())


if sys.platform == "win32":
    import ctypes
    import winreg

    _SETTING = "your account's environment variables"
    _ALL_WINDOWS, _WM_SETTINGCHANGE, _SMTO_ABORTIFHUNG, _NOTIFY_TIMEOUT_MS = 0xFFFF, 0x1A, 2, 1000

    def add(folder: Path) -> str:
        """Gives where the setting is."""
        if str(folder) not in (entries := _entries()):
            _save([*entries, str(folder)])
        return _SETTING

    def remove(folder: Path) -> list[str]:
        if str(folder) not in (entries := _entries()):
            return []
        _save([entry for entry in entries if entry != str(folder)])
        return [_SETTING]

    def _entries() -> list[str]:
        try:
            with winreg.OpenKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
                return [entry for entry in winreg.QueryValueEx(key, "Path")[0].split(";") if entry]
        except FileNotFoundError:
            return []

    def _save(entries: list[str]) -> None:
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
            winreg.SetValueEx(key, "Path", 0, winreg.REG_EXPAND_SZ, ";".join(entries))
        ctypes.windll.user32.SendMessageTimeoutW(  # or new terminals would see it only after the next login
            _ALL_WINDOWS, _WM_SETTINGCHANGE, 0, "Environment", _SMTO_ABORTIFHUNG, _NOTIFY_TIMEOUT_MS, None
        )

else:

    def add(folder: Path) -> str:
        """Gives where the setting is."""
        shell = Path(os.environ.get("SHELL", "sh")).name
        file = _start_up_files().get(shell, _start_up_files()["sh"])
        quoted = shlex.quote(str(folder))
        command = f"set -gx PATH {quoted} $PATH" if shell == "fish" else f'export PATH={quoted}:"$PATH"'
        line, before = os.fsencode(f"{command}  {MARK}\n"), file.read_bytes() if file.exists() else b""
        if line not in before:
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("ab") as appending:
                appending.write(line if before[-1:] in b"\n" else b"\n" + line)
        return str(file)

    def remove(folder: Path) -> list[str]:
        changed = []
        for file in {*_start_up_files().values(), Path.home() / ".bash_profile"}:
            lines = file.read_bytes().splitlines(keepends=True) if file.is_file() else []
            if (kept := [line for line in lines if MARK.encode() not in line]) != lines:
                _rewrite(file.resolve(), b"".join(kept))
                changed.append(str(file))
        return changed

    def _start_up_files() -> dict[str, Path]:
        home, bash = Path.home(), ".bashrc"
        if sys.platform == "darwin":  # where each terminal is a login shell
            bash = ".bash_profile" if (home / ".bash_profile").exists() else ".profile"
        return {
            "bash": home / bash,
            "fish": Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "fish/conf.d/soulchain.fish"),
            "sh": home / ".profile",
            "zsh": Path(os.environ.get("ZDOTDIR") or home, ".zshrc"),
        }

    def _rewrite(file: Path, content: bytes) -> None:
        staged = file.with_name(f"{file.name}.{os.getpid()}")
        staged.touch(file.stat().st_mode)
        with staged.open("wb") as writing:
            writing.write(content)
            writing.flush()
            os.fsync(writing.fileno())
        staged.replace(file)
