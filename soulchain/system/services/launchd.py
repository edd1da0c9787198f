"""A service as a launchd job."""

import os
import plistlib
import sys
from html import escape
from pathlib import Path

from soulchain.system.services.unit import MARK, RESTART_AFTER_S, ServiceSpec, Unit, printable

assert sys.platform != "win32"


def unit_for(spec: ServiceSpec) -> Unit:
    label, log = f"local.{spec.name}", str(spec.directory / "service.log")
    job = {
        "Label": label,
        "ProgramArguments": list(map(printable, spec.command_with_secret)),
        "EnvironmentVariables": {key: printable(value) for key, value in spec.environment.items()},
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": RESTART_AFTER_S,
        "StandardOutPath": log,
        "StandardErrorPath": log,
    } | ({"UserName": spec.account} if spec.is_system else {})
    folder = Path("/Library/LaunchDaemons") if spec.is_system else Path.home() / "Library/LaunchAgents"
    path, domain = folder / f"{label}.plist", "system" if spec.is_system else f"gui/{os.getuid()}"
    return Unit(
        path=path,
        text=plistlib.dumps(job).decode().replace("<plist", f"<!-- {MARK} -->\n<plist", 1),
        environment=[f"<string>{escape(value, quote=False)}</string>" for value in spec.environment.values()],
        start=[["launchctl", "bootstrap", domain, str(path)]],
        stop=[["launchctl", "bootout", f"{domain}/{label}"]],
        is_active=[["launchctl", "print", f"{domain}/{label}"]],
        logs=f'tail -f "{log}"',
    )
