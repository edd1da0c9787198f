"""A device whose nodes are real processes, forked from one that has done their imports, which take seconds."""

import multiprocessing
import os
import re

from simulations.processes import PATIENCE_S, Process, wait_until
from soulchain.frontends.cli import main

LOOPBACK = "/ip4/127.0.0.1/tcp/0"

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "pytest",
        "soulchain.frontends.cli.running",
        "soulchain.net.network",
        "soulchain.node.runtime",
        "soulchain.features.phone.host",
    ]
)


class Machine(Process):
    """Its user's home directory holds its folder as `soul`, and is where its commands are typed."""

    def __init__(self, root, name):
        super().__init__(root, name)
        self.directory = root / name
        self.environment |= {"HOME": str(self.directory), "PATH": str(root / "bin"), "XDG_CONFIG_HOME": ""}
        self._fork = None

    def __exit__(self, *exception):
        if self._fork:
            self._fork.kill()
            self._fork.join()

    def start(self, *peers, options=()):
        self._launch("start", *options, *(f"--peer={peer.address}" for peer in peers))

        def is_listening():
            is_alive, found = self._fork.is_alive(), re.search(r"Listening on (\S+)\n", self.log.read_text())
            assert is_alive, f"{self.name} did not start: {self.log.read_text()}"
            self.address = found and found[1]
            return found

        wait_until(is_listening, f"{self.name} listens")

    def stop(self):
        self._fork.terminate()
        self._finish()

    def sync(self, *options):
        self._launch("sync", *options)
        self._finish()

    def _launch(self, *arguments):
        assert not self._fork, f"{self.name} runs a node already"
        self.log.write_text("")
        given = [*arguments, "--listen", LOOPBACK], self.environment, self.directory, self.log
        fork = _FORKS.Process(target=_become_soulchain, args=given)
        fork.start()
        self._fork = fork

    def _finish(self):
        self._fork.join(PATIENCE_S)
        assert self._fork.exitcode == 0, self.log.read_text()
        self._fork, self.address = None, ""


def _become_soulchain(arguments, environment, directory, log):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(directory)
    descriptor = os.open(log, os.O_WRONLY | os.O_APPEND)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    main(arguments, "soulchain")
