"""A service as a task of Windows' Task Scheduler, which starts when its user logs on and needs no administrator."""

import os
import subprocess
import sys
from html import escape
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.system.services.unit import MARK, ServiceSpec, Unit, printable

# By default a task runs at low priority, never on battery, and for three days at most.
_TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<!-- {mark} -->
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>{description}</Description>
  </RegistrationInfo>
  <Triggers>
    <LogonTrigger>
      <UserId>{user}</UserId>
    </LogonTrigger>
  </Triggers>
  <Principals>
    <Principal id="Author">
      <UserId>{user}</UserId>
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>{program}</Command>
      <Arguments>{arguments}</Arguments>
    </Exec>
  </Actions>
</Task>
"""


def unit_for(spec: ServiceSpec) -> Unit:
    if spec.is_system:
        raise UserError("On Windows a service starts when you log on. Leave out --system.")
    user, log = spec.account, spec.directory / "service.log"
    variables = [f"{key}={value}" for key, value in spec.environment.items()]
    runner = ["-P", "-m", "soulchain.system.windows.runner", str(log), *variables, "--"]
    text = _TASK.format(
        mark=MARK,
        description=_text(spec.description),
        user=_text(f"{domain}\\{user}" if (domain := os.environ.get("USERDOMAIN")) else user),
        program=_text(str(Path(sys.executable).with_name("pythonw.exe"))),  # which opens no window
        arguments=_text(subprocess.list2cmdline([*runner, *spec.command_with_secret])),
    )
    path = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local", "soulchain/tasks", f"{spec.name}.xml")
    name = ["/tn", f"{spec.name} ({user})"]  # all users share the names of tasks
    return Unit(
        path=path,
        text=text,
        encoding="utf-16",
        environment=[f" {_text(subprocess.list2cmdline([each]))} " for each in variables],
        start=[["schtasks", "/create", *name, "/xml", str(path), "/f"], ["schtasks", "/run", *name]],
        stop=[["schtasks", "/end", *name], ["schtasks", "/delete", *name, "/f"]],
        is_active=[["schtasks", "/query", *name]],
        logs=f'Get-Content -Wait "{log}"',
    )


def _text(text: str) -> str:
    if "%" in text:
        raise UserError('Task Scheduler would read a "%" in a path as a variable. Use paths without one.')
    return escape(printable(text), quote=False)
