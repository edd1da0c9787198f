"""Real kubo that knows no other node, and small servers on loopback: a pinning service, and a gateway that lies."""

import json
import os
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import httpx2

KEY = "made-up-access-token-7f3a"


class Kubo:
    """The test profile listens on loopback only, and turns off the bootstrap peers, mDNS and AutoConf."""

    def __init__(self, program, folder):
        self.folder = folder
        environment = os.environ | {"IPFS_PATH": str(folder), "IPFS_TELEMETRY": "off"}
        subprocess.run(
            [program, "init", "--empty-repo", "--profile=test"], env=environment, check=True, stdout=subprocess.DEVNULL
        )
        settings = json.loads((folder / "config").read_text())
        assert not settings["Bootstrap"] and not settings["Discovery"]["MDNS"]["Enabled"]
        settings["Routing"] = {"Type": "none", "DelegatedRouters": []}
        settings |= {"Provide": {"Enabled": False}, "HTTPRetrieval": {"Enabled": False}}
        (folder / "config").write_text(json.dumps(settings))
        self._process = subprocess.Popen([program, "daemon"], env=environment, stdout=subprocess.PIPE, text=True)
        assert "Daemon is ready\n" in self._process.stdout
        self.url = f"http://127.0.0.1:{(folder / 'api').read_text().rpartition('/')[2]}"
        self.gateway = (folder / "gateway").read_text().strip()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def call(self, command, files=None, **params):
        url = f"{self.url}/api/v0/{command}"
        return httpx2.post(url, params=params, files=files, timeout=60, trust_env=False, verify=False)

    def add(self, data, **params):
        return json.loads(self.call("add", {"file": ("file", data)}, **params).text.splitlines()[-1])["Hash"]

    def pins(self):
        return set(self.call("pin/ls", type="recursive").json().get("Keys") or ())


class Server:
    """`answer(method, path, query, headers, body)` gives a status, a body, and perhaps headers."""

    def __init__(self, answer=None):
        self.received = []
        outer = self
        if answer:
            self.answer = answer

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
                outer.received.append((self.command, self.path, self.headers.get("Authorization"), sent))
                status, body, *more = outer.answer(
                    self.command, url.path, dict(parse_qsl(url.query)), self.headers, sent
                )
                body = json.dumps(body).encode() if isinstance(body, dict) else body
                self.send_response(status)
                for header in dict(*more).items():
                    self.send_header(*header)
                self.end_headers()
                with suppress(OSError):
                    for piece in [body] if isinstance(body, bytes) else body:
                        self.wfile.write(piece)

            do_POST = do_DELETE = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class FakePinningService(Server):
    """The IPFS Pinning Service API 1.0, under /psa. Its own kubo fetches a pin once the user's node has called it."""

    def __init__(self, kubo):
        super().__init__()
        self.kubo, self.endpoint, self.pins = kubo, f"{self.url}/psa", {}
        self.script = []
        """The next statuses of a pin, or HTTP statuses to refuse a poll with."""
        self.filters = True

    def answer(self, method, path, query, headers, body):
        if (given := headers.get("Authorization")) != f"Bearer {KEY}":
            return 401, {"error": {"reason": "UNAUTHORIZED", "details": f"{given} is invalid"}}
        if (method, path) == ("GET", "/psa/pins"):
            found = [pin for pin in self.pins.values() if not self.filters or self._matches(pin, query)]
            return 200, {"count": len(found), "results": found[: int(query.get("limit", 10))]}
        if (method, path) == ("POST", "/psa/pins"):
            return 202, self.request(json.loads(body))
        if not (pin := self.pins.get(unquote(path.removeprefix("/psa/pins/")))):
            return 404, {"error": {"reason": "NOT_FOUND"}}
        if method == "DELETE":
            self.kubo.call("pin/rm", arg=self.pins.pop(pin["requestid"])["pin"]["cid"])
            return 202, b""
        if isinstance(step := self.script.pop(0) if self.script else None, int):
            return step, {"error": {"reason": "SCRIPTED"}}
        pin["status"] = step or self._fetch(pin["pin"]["cid"])
        return 200, pin

    def request(self, pin):
        assert len(pin.get("name", "")) <= 255 and len(pin.get("origins", ())) <= 20
        name, delegates = f"request/{len(self.received)}?{len(self.pins)}", self.kubo.call("id").json()["Addresses"]
        made = {"requestid": name, "status": "queued", "created": "2027-01-01T00:00:00Z", "pin": pin}
        return self.pins.setdefault(name, made | {"delegates": delegates, "info": {"status_details": "no room\x1b[2J"}})

    def _matches(self, pin, query):
        is_named = pin["pin"]["cid"] in query.get("cid", pin["pin"]["cid"]).split(",")
        return is_named and pin["status"] in query.get("status", "pinned").split(",")

    def _fetch(self, cid):
        return "pinned" if self.kubo.call("pin/add", arg=cid, timeout="20s").is_success else "failed"
