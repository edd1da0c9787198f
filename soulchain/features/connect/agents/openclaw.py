"""OpenClaw: each agent's workspace, the MCP server, and a plugin, since only plugins can hook a turn."""

import json
import os
import re
import shutil
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from soulchain.base.paths import located
from soulchain.features.connect import config_file
from soulchain.features.connect.edits import AddItem, Edit, OwnFile, SetValue
from soulchain.features.connect.folders import holder
from soulchain.features.connect.setup import AgentFolder, Launcher, Setup
from soulchain.features.folders.api import SoulFolder

TITLE = "OpenClaw"
HAS_HOOKS = True

INCLUDES_DEEP_MAX = 10

_FIRST_AGENT = "main"


def is_present(folders: Sequence[SoulFolder]) -> bool:
    return _state().is_dir() or _config().exists() or bool(shutil.which("openclaw"))


def setup(launcher: Launcher, folders: Sequence[SoulFolder]) -> Setup:
    config = _settings()
    made = Setup(folders=_workspaces(_section(config, "agents")))
    first = (holder(folders, made.folders[0].path) or made.folders[0]).name
    made.edits += _plugin_files(launcher)
    server = launcher.server("--folder", first, "--confined")  # every chat gets it, a group of strangers too
    made.edits.append(SetValue(*_place("mcp", "servers", launcher.label), server))
    entry = {"enabled": True, "hooks": {"allowConversationAccess": True}}
    made.edits.append(SetValue(*_place("plugins", "entries", launcher.label), entry))
    plugins = _section(config, "plugins")
    if plugins.get("allow"):  # where there is no such list, one with only us in it would shut out every other plugin
        made.edits.append(AddItem(*_place("plugins", "allow"), launcher.label, [launcher.label]))
    if plugins.get("enabled") is False or launcher.label in (plugins.get("deny") or ()):
        made.notes.append(f'No hook runs while "plugins" in {_config()} turns off or denies {launcher.label}.')
    if len(made.folders) > 1:
        made.notes.append(f'OpenClaw gives all its agents the same MCP server, which reads and writes "{first}".')
    return made


def directories() -> list[Path]:
    """Where it keeps things on this device."""
    return [located(_state()), *(each.path for each in _workspaces(_section(_settings(), "agents")))]


def _settings() -> dict[str, Any]:
    settings: dict[str, Any] = _with_includes(config_file.load(_config()), _config(), INCLUDES_DEEP_MAX)
    return settings


def _home() -> Path:
    return located(os.environ.get("OPENCLAW_HOME") or "~")


def _path(given: str) -> Path:
    given = re.sub(r"\$\{([A-Z_][A-Z0-9_]*)\}", lambda found: os.environ.get(found[1], found[0]), given.strip())
    return _home() / given[2:] if given == "~" or given.startswith("~/") else Path(given).absolute()


def _profile() -> str:
    """As a suffix."""
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    return "" if profile.lower() in ("", "default") else f"-{profile}"


def _state() -> Path:
    return _path(os.environ.get("OPENCLAW_STATE_DIR") or f"~/.openclaw{_profile()}")


def _config() -> Path:
    return _path(os.environ.get("OPENCLAW_CONFIG_PATH") or str(_state() / "openclaw.json"))


def _workspaces(agents: dict[str, Any]) -> list[AgentFolder]:
    """The default agent's comes first."""
    listed = agents.get("list")
    roster = {key: _section(agents["entries"], key) for key in _section(agents, "entries")}
    if not roster and isinstance(listed, list):  # the form of earlier releases
        roster = {str(each.get("id")): each for each in listed if isinstance(each, dict)}
    roster = roster or {_FIRST_AGENT: {}}
    root, found = _section(agents, "defaults").get("workspace"), dict[Path, AgentFolder]()
    for key, entry in sorted(roster.items(), key=lambda each: (not each[1].get("default"), each[0] != _FIRST_AGENT)):
        agent = _plain(key)
        if entry.get("workspace"):
            path = _path(str(entry["workspace"]))
        elif len(roster) == 1 or (entry.get("default") and agents.get("ownership") != "explicit"):
            path = _path(str(root or os.environ.get("OPENCLAW_WORKSPACE_DIR") or _state() / "workspace"))
        else:
            path = _path(str(root)) / agent if root else _state() / f"workspace-{agent}"
        name = _plain(f"openclaw{_profile()}" + ("" if agent == _FIRST_AGENT else f"-{agent}"))
        found.setdefault(located(path), AgentFolder(name, f"openclaw{_profile()}:{agent}", located(path)))
    return list(found.values())


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-")[:64]


def _plugin_files(launcher: Launcher) -> list[Edit]:
    """They go where OpenClaw looks by itself. A path in its settings would stop it from starting once that is gone."""
    about = {"name": launcher.label, "description": "Loads context from soulchain, and passes it exchanges."}
    documents = {
        "command.json": launcher.hook("openclaw"),
        "openclaw.plugin.json": {"id": launcher.label, **about}
        | {"activation": {"onStartup": True}, "configSchema": {"type": "object", "additionalProperties": False}},
        "package.json": about | {"version": "1.0.0", "type": "module", "openclaw": {"extensions": ["./index.js"]}},
    }
    texts = {"index.js": files(__package__).joinpath("openclaw_plugin.js").read_text("utf-8")}
    texts |= {name: json.dumps(document, indent=2) + "\n" for name, document in documents.items()}
    return [OwnFile(_state() / "extensions" / launcher.label / name, text) for name, text in texts.items()]


def _place(*keys: str) -> tuple[Path, tuple[str, ...]]:
    """The file that holds a setting, and its keys there. A section may be nothing but a pointer to another file."""
    path = _config()
    for _ in range(INCLUDES_DEEP_MAX):
        section = config_file.load(path)
        for depth, key in enumerate(keys):
            if list(section) == ["$include"] and isinstance(section["$include"], str):
                path, keys = path.parent / section["$include"], keys[depth:]
                break
            section = _section(section, key)
        else:
            break
    return path, keys


def _with_includes(value: Any, file: Path, levels_left: int) -> Any:
    if not isinstance(value, dict):
        return value
    named, merged = value.get("$include") if levels_left else None, dict[str, Any]()
    for name in named if isinstance(named, list) else [named] if named else []:
        included = file.parent / str(name)
        merged = _merged(merged, _with_includes(config_file.load(included), included, levels_left - 1))
    return _merged(merged, {key: _with_includes(value[key], file, levels_left) for key in value if key != "$include"})


def _merged(first: Any, second: Any) -> Any:
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {key: _merged(first.get(key), value) for key, value in second.items()}
    return first + second if isinstance(first, list) and isinstance(second, list) else second


def _section(settings: dict[str, Any], key: str) -> dict[str, Any]:
    return found if isinstance(found := settings.get(key), dict) else {}
