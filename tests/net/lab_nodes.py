"""Drives `lab_node.py`: the network alone, as a real process on a lab's host."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from nacl.signing import SigningKey

from soulchain.net.settings import peer_id

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


class Node:
    def __init__(self, host, secret="ours", days_ahead=0, seed=None, discovery=("lan",), **settings):
        self.secret = secret
        self.seed = seed or os.urandom(32)
        self.public_key = bytes(SigningKey(self.seed).verify_key)
        self.id = peer_id(self.public_key)
        script = str(Path(__file__).with_name("lab_node.py"))
        arguments = secret, self.seed.hex(), str(days_ahead), json.dumps({"discovery": discovery, **settings})
        self.process = host.start(sys.executable, script, *arguments, **PIPES)
        self._unclaimed = []

    def next(self, key):
        """The next event of this kind. A link that comes first is kept for a later call."""
        for event in self._unclaimed:
            if key in event:
                self._unclaimed.remove(event)
                return event[key]
        for line in self.process.stdout:
            if key in (event := json.loads(line)):
                return event[key]
            assert "notice" not in event
            if "linked" in event:
                self._unclaimed.append(event)
        raise AssertionError(f"the node ended: {self.process.stderr.read()}")

    def report_once(self, condition):
        """The first report that meets the condition."""
        while True:
            print("report", file=self.process.stdin, flush=True)
            if condition(report := self.next("report")):
                return report
            time.sleep(0.05)

    def set_clock(self, days_ahead):
        print(days_ahead, file=self.process.stdin, flush=True)

    def stop(self):
        """Stop the node, which must have printed no noise, and return the events that were not yet read."""
        self.process.stdin.close()
        events = self._unclaimed + [json.loads(line) for line in self.process.stdout]
        assert (self.process.stderr.read(), self.process.wait()) == ("", 0)
        return events


def assert_meet(a, b):
    assert (a.next("linked"), b.next("linked")) == (b.id, a.id)
