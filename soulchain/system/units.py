"""A node as a systemd unit or a launchd job: the file's text, its place, and the commands that start and stop it.

The file holds no secret and no flags for the network: those belong in the settings file.
"""

import os
import plistlib
import sys
from dataclasses import dataclass
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.node.credentials import TOKEN_CREDENTIAL
from soulchain.sync.home import DEFAULT_SOUL, Home

MARK = 'Written by "soulchain service install", which may replace it.'
RESTART_AFTER_S = 10

# A user who has turned discovery off in the shell must not find the service on the public DHT.
_INHERITED = ("SOULCHAIN_DISCOVERY", "SOULCHAIN_HEALTH_PORT", "SOULCHAIN_KEYSTORE", "SOULCHAIN_WATCH")

# No PrivateTmp, as the control socket may be in /tmp, and no ProtectHome, as the folder may be anywhere.
_CONFINEMENT = """\
CapabilityBoundingSet=
LockPersonality=yes
PrivateDevices=yes
ProtectClock=yes
ProtectControlGroups=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
ProtectSystem=full
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK
RestrictNamespaces=yes
RestrictRealtime=yes
SystemCallArchitectures=native""".splitlines()


@dataclass(frozen=True)
class Unit:
    path: Path
    text: str
    start: list[list[str]]
    stop: list[list[str]]
    is_active: list[list[str]]
    """Commands of which one succeeds if `stop` has something to do."""
    logs: str
    """The command that shows its log."""


def systemd_unit(home: Home, *, is_system: bool, token_file: Path | None = None) -> Unit:
    name = f"{_name(home)}.service"
    service = ["Type=exec", "ExecStart=" + " ".join(_quoted(word).replace("$", "$$") for word in _command(home))]
    service += [f"Environment={_quoted(f'{key}={value}')}" for key, value in _environment(home).items()]
    if token_file:
        service.append(f"LoadCredential={TOKEN_CREDENTIAL}:{_one_line(str(token_file))}")
        service.append("# An empty default, so that the file can be deleted once the node has joined.")
        service.append(f"SetCredential={TOKEN_CREDENTIAL}:\\n")
    service += ["Restart=on-failure", f"RestartSec={RESTART_AFTER_S}", "SyslogIdentifier=soulchain"]
    service += ["SyslogLevel=err", "NoNewPrivileges=yes"]  # the feed's lines carry their own priority
    if is_system:
        service += [f"User={account_of(home)}", *_CONFINEMENT]
    sections = {
        "Unit": [f"Description=soulchain node ({home.name})", *(["After=network.target"] if is_system else [])],
        "Service": service,
        "Install": [f"WantedBy={'multi-user' if is_system else 'default'}.target"],
    }
    text = f"# {MARK}\n" + "".join(f"\n[{title}]\n" + "\n".join(lines) + "\n" for title, lines in sections.items())
    own_folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user")
    systemctl = ["systemctl"] if is_system else ["systemctl", "--user"]
    return Unit(
        path=(Path("/etc/systemd/system") if is_system else own_folder) / name,
        text=text,
        start=[[*systemctl, "daemon-reload"], [*systemctl, "enable", name], [*systemctl, "restart", name]],
        stop=[[*systemctl, "disable", "--now", name]],
        is_active=[[*systemctl, "is-enabled", name], [*systemctl, "is-active", name]],
        logs=f"journalctl {'--unit' if is_system else '--user-unit'} {name} --follow",
    )


def launchd_job(home: Home, *, is_system: bool, token_file: Path | None = None) -> Unit:
    label, log = f"local.{_name(home)}", str(home.directory / "node.log")
    command = _command(home) + (["--token-file", str(token_file)] if token_file else [])
    job = {
        "Label": label,
        "ProgramArguments": list(map(_printable, command)),
        "EnvironmentVariables": {key: _printable(value) for key, value in _environment(home).items()},
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": RESTART_AFTER_S,
        "StandardOutPath": log,
        "StandardErrorPath": log,
    } | ({"UserName": account_of(home)} if is_system else {})
    folder = Path("/Library/LaunchDaemons") if is_system else Path.home() / "Library/LaunchAgents"
    path, domain = folder / f"{label}.plist", "system" if is_system else f"gui/{os.getuid()}"
    return Unit(
        path=path,
        text=plistlib.dumps(job).decode().replace("<plist", f"<!-- {MARK} -->\n<plist", 1),
        start=[["launchctl", "bootstrap", domain, str(path)]],
        stop=[["launchctl", "bootout", f"{domain}/{label}"]],
        is_active=[["launchctl", "print", f"{domain}/{label}"]],
        logs=f'tail -f "{log}"',
    )


def account_of(home: Home) -> str:
    """A system service runs as whoever owns the state directory, or the place where that will be."""
    nearest = next(folder for folder in (home.directory, *home.directory.parents) if folder.exists())
    try:
        return nearest.owner()
    except KeyError:
        raise UserError(f"{nearest} belongs to a user who does not exist. Give it to one with chown.") from None


def _name(home: Home) -> str:
    if not home.name.isascii():
        raise UserError(f'A service cannot be called "{home.name}". Use a soul whose name is ASCII.')
    return "soulchain" if home.name == DEFAULT_SOUL else f"soulchain-{home.name}"


def _command(home: Home) -> list[str]:
    """With -P, a folder called soulchain in the working directory is not mistaken for the package."""
    return [sys.executable, "-P", "-m", "soulchain", "start", "--soul", home.name]


def _environment(home: Home) -> dict[str, str]:
    inherited = {key: os.environ[key] for key in _INHERITED if os.environ.get(key)}
    return {"SOULCHAIN_HOME": str(home.root)} | inherited


def _quoted(word: str) -> str:
    """As systemd.syntax(7) has it."""
    return '"' + _one_line(word).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _one_line(text: str) -> str:
    return _printable(text).replace("%", "%%")


def _printable(text: str) -> str:
    if not text.isprintable():
        raise UserError(f"{text!r} cannot be written into a service's file. Use a path without control characters.")
    return text
