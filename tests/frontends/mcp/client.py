"""An MCP client that shows exactly what is on the wire, and can have many requests open at once."""

import json
import os
import re
import signal
import subprocess
from contextlib import suppress
from itertools import count

LOOPBACK = "/ip4/127.0.0.1/tcp/0"


def server_of(device, *options):
    return device.command("mcp", "--listen", LOOPBACK, *options), device.environment


class Client:
    def __init__(self, command, environment, log):
        self.log = log
        self._ids, self._replies, self._ended = count(1), {}, set()
        with log.open("wb") as errors:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
            self.process = subprocess.Popen(command, env=environment, encoding="utf-8", **pipes)
        self._is_greeted = False

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()
        self.stop_nodes(signal.SIGKILL)

    def close(self):
        if not self.process.stdin.closed:
            self.process.communicate(timeout=60)
        return self.process.returncode

    @property
    def nodes(self):
        """The process ids of the nodes that this server started."""
        return [int(pid) for pid in re.findall(r"node as process (\d+)", self.log.read_text())]

    def stop_nodes(self, how):
        for pid in set(self.nodes) - self._ended:
            self._ended.add(pid)
            with suppress(ProcessLookupError):
                os.kill(pid, how)

    def send(self, method, **params):
        if not self._is_greeted:
            self._is_greeted, client = True, {"name": "test", "version": "0"}
            self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
            self._write(method="notifications/initialized")
        self._write(id=(number := next(self._ids)), method=method, params=params)
        return number

    def receive(self, number):
        while number not in self._replies:
            line = self.process.stdout.readline()
            assert line, self.log.read_text()
            reply = json.loads(line)
            self._replies[reply.get("id")] = reply
        reply = self._replies.pop(number)
        return reply.get("result") or {"error": reply["error"]}

    def ask(self, method, **params):
        return self.receive(self.send(method, **params))

    def attempt(self, tool, /, **arguments):
        return {"isError": False} | self.ask("tools/call", name=tool, arguments=arguments)

    def call(self, tool, /, **arguments):
        result = self.attempt(tool, **arguments)
        assert not result["isError"], (result, self.log.read_text())
        return result["structuredContent"]

    def refusal(self, tool, /, **arguments):
        result = self.attempt(tool, **arguments)
        assert result["isError"], result
        return result["content"][0]["text"]

    def _write(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)
