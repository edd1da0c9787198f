"""Merged graphs, loaded by the real MCP memory server."""

import json
import os
import subprocess

from tests.crdt import test_graph


def test_the_memory_server_reads_what_was_merged(server_script, tmp_path):
    file = tmp_path / "memory.jsonl"
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    environment = os.environ | {"MEMORY_FILE_PATH": str(file)}
    with subprocess.Popen(["node", server_script], env=environment, **options) as server:

        def ask(method, **params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "test", "version": "0"})
        for seed in range(20):
            text = test_graph.TestLaws().history(seed, is_shared=seed % 2).devices[0].text or ""
            file.write_bytes(text.encode())
            loaded = ask("tools/call", name="read_graph", arguments={})["structuredContent"]
            rows = [{"type": "entity"} | row for row in loaded["entities"]]
            rows += [{"type": "relation"} | row for row in loaded["relations"]]
            assert rows == sorted(test_graph.read(text), key=lambda row: row["type"])
