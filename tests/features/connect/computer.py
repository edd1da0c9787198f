import json
import re
import shutil
import subprocess
from contextlib import chdir

from click.testing import CliRunner

from simulations.processes import Folder
from soulchain.frontends.cli import main


def git(directory, *arguments):
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.org"]
    subprocess.run(["git", "-C", directory, *identity, *arguments], check=True, capture_output=True)


class Computer(Folder):
    """A user's home directory, on a device whose node runs only while it meets another."""

    def __init__(self, house, name, files=None):
        super().__init__(house.root / name / 'Ada\'s "home" $HOME')
        self.house, self.state = house, house.root / name / "home"
        self.device = house.add(name, files, folder=self.folder / "soul")
        self.device.stop()
        (programs := house.root / name / "bin").mkdir()  # so that no agent is found on the real PATH
        (programs / "git").symlink_to(shutil.which("git"))
        self.environment = {"HOME": str(self.folder), "SOULCHAIN_HOME": str(self.state), "PATH": str(programs)}

    def attempt(self, *arguments, stdin=""):
        with chdir(self.folder):
            return CliRunner().invoke(main, list(map(str, arguments)), stdin, self.environment, catch_exceptions=False)

    def run(self, *arguments, stdin=""):
        result = self.attempt(*arguments, stdin=stdin)
        assert (result.exit_code, result.stderr) == (0, ""), result.output
        return result.stdout

    def connect(self, *arguments):
        return self.run("connect", "--yes", *arguments)

    def load(self, path):
        return json.loads(self.read(path))

    def attached(self):
        """The origin of each further folder that is mirrored here."""
        return sorted(each["origin"] for each in self._folders()[1:] if each["path"])

    def name_of(self, origin):
        return next(each["name"] for each in self._folders() if each["origin"] == origin)

    def project(self, path, remote=None, notes=None):
        """Returns its memory folder. With notes, Claude Code has been used in it."""
        (directory := self.folder / path).mkdir(parents=True, exist_ok=True)
        if remote:
            git(directory, "init")
            git(directory, "remote", "add", "origin", remote)
        memory = f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(directory))}/memory"
        if notes is not None:
            self.write(memory.removesuffix("memory") + "session.jsonl", '{"text": "a transcript"}\n')
        if notes:
            self.write(f"{memory}/MEMORY.md", notes)
        return memory

    def hook(self, kind, path, agent="claude-code", **fields):
        event = {"hook_event_name": kind, "cwd": str(self.folder / path), "session_id": "one"} | fields
        return self.run("hook", agent, stdin=json.dumps(event))

    def converse(self, path, prompt, reply="Noted."):
        self.hook("UserPromptSubmit", path, prompt=prompt)
        self.hook("Stop", path, last_assistant_message=reply)

    def episodes(self, path):
        return "".join(each.read_text() for each in (self.folder / path).glob("memories/episodic/*"))

    def meet(self, other):
        for computer in (self, other):
            computer.device.start()
        self.house.meet(self.device, other.device)
        for computer in (self, other):
            computer.device.stop()

    def _folders(self):
        return json.loads(self.run("folder", "list", "--json"))["folders"]
