"""A service as a systemd unit, and the credentials that systemd hands to it."""

import os
from pathlib import Path

from soulchain.system.services.unit import MARK, RESTART_AFTER_S, ServiceSpec, Unit, printable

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


def unit_for(spec: ServiceSpec) -> Unit:
    name = f"{spec.name}.service"
    service = ["Type=exec", "ExecStart=" + " ".join(_quoted(word).replace("$", "$$") for word in spec.command)]
    environment = [f"Environment={_quoted(f'{key}={value}')}" for key, value in spec.environment.items()]
    service += environment
    if secret := spec.secret_file:
        service.append(f"LoadCredential={secret.credential}:{_one_line(str(secret.path))}")
        service.append("# An empty default, so that the file can be deleted once the node has joined.")
        service.append(f"SetCredential={secret.credential}:\\n")
    service += ["Restart=on-failure", f"RestartSec={RESTART_AFTER_S}", "SyslogIdentifier=soulchain"]
    service += ["SyslogLevel=err", "NoNewPrivileges=yes"]  # the feed's lines carry their own priority
    if spec.is_system:
        service += [f"User={spec.account}", *_CONFINEMENT]
    sections = {
        "Unit": [f"Description={spec.description}", *(["After=network.target"] if spec.is_system else [])],
        "Service": service,
        "Install": [f"WantedBy={'multi-user' if spec.is_system else 'default'}.target"],
    }
    text = f"# {MARK}\n" + "".join(f"\n[{title}]\n" + "\n".join(lines) + "\n" for title, lines in sections.items())
    own_folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user")
    systemctl = ["systemctl"] if spec.is_system else ["systemctl", "--user"]
    return Unit(
        path=(Path("/etc/systemd/system") if spec.is_system else own_folder) / name,
        text=text,
        environment=environment,
        start=[[*systemctl, "daemon-reload"], [*systemctl, "enable", name], [*systemctl, "restart", name]],
        stop=[[*systemctl, "disable", "--now", name]],
        is_active=[[*systemctl, "is-enabled", name], [*systemctl, "is-active", name]],
        logs=f"journalctl {'--unit' if spec.is_system else '--user-unit'} {name} --follow",
    )


def credential(name: str) -> Path | None:
    """The file in which systemd has handed this service a credential, if it has."""
    directory = os.environ.get("CREDENTIALS_DIRECTORY")
    return Path(directory, name) if directory and os.path.lexists(Path(directory, name)) else None


def _quoted(word: str) -> str:
    """As systemd.syntax(7) has it."""
    return '"' + _one_line(word).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _one_line(text: str) -> str:
    return printable(text).replace("%", "%%")
