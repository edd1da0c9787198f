"""A Bot API on loopback, after https://core.telegram.org/bots/api."""

import json
import threading
import time
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

TOKEN = "4711:made-up_secret"
OWNER, STRANGER = 501, 502
HANG_UP = "hang up"


class Refusal(Exception):
    def __init__(self, status, description, **parameters):
        self.status = status
        self.body = {"ok": False, "error_code": status, "description": description, "parameters": parameters}


class FakeTelegram:
    def __init__(self):
        self.token, self.webhook = TOKEN, ""
        self.updates, self.sent, self.calls, self.files = [], [], [], {}
        self.faults = defaultdict(list)
        """By method, for its next calls: a `Refusal`, a status with raw bytes, or HANG_UP."""
        self.update_ids, self._message_ids = count(7000), count(1)
        self._news, self._poller = threading.Condition(), None
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                fields = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
                if (answer := fake._answer(self.path, fields)) != HANG_UP:
                    with suppress(OSError):
                        self.send_response(answer[0])
                        self.send_header("Content-Length", str(len(answer[1])))
                        self.end_headers()
                        self.wfile.write(answer[1])

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        with self._news:
            self._poller = None
            self._news.notify_all()
        self._server.shutdown()
        self._server.server_close()

    def write(self, person, text=None, *, kind="message", **fields):
        sender = {"id": person, "is_bot": False, "first_name": "Mira"}
        message = {"message_id": next(self._message_ids), "date": int(time.time()), "from": sender}
        message |= {"chat": {"id": person, "type": "private"}, **({} if text is None else {"text": text}), **fields}
        with self._news:
            self.updates.append({"update_id": next(self.update_ids), kind: message})
            self._news.notify_all()

    def file(self, content, **fields):
        self.files[file_id := f"id{len(self.files)}"] = content
        return {"file_id": file_id, "file_unique_id": file_id, "file_size": len(content), **fields}

    def texts(self, person=OWNER):
        return [each["text"] for each in self.sent if int(each["chat_id"]) == person]

    def _answer(self, path, fields):
        method = path.rpartition("/")[2]
        self.calls.append(method)
        try:
            if self.faults[method]:
                if isinstance(fault := self.faults[method].pop(0), Refusal):
                    raise fault
                return fault
            if path == f"/file/bot{self.token}/files/{method}":
                return 200, self.files[method]
            if path != f"/bot{self.token}/{method}":
                raise Refusal(401, "Unauthorized")
            return 200, json.dumps({"ok": True, "result": getattr(self, f"_{method}")(**fields)}).encode()
        except Refusal as refusal:
            return refusal.status, json.dumps(refusal.body).encode()

    def _getMe(self):
        return {"id": 4711, "is_bot": True, "first_name": "Wren", "username": "wren_bot"}

    def _getWebhookInfo(self):
        return {"url": self.webhook, "has_custom_certificate": False, "pending_update_count": len(self.updates)}

    def _deleteWebhook(self):
        self.webhook = ""
        return True

    def _getUpdates(self, offset=0, timeout=0, allowed_updates=()):
        if self.webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        with self._news:
            self._poller = poller = object()
            self._news.notify_all()
            self.updates[:] = [each for each in self.updates if each["update_id"] >= offset]
            self._news.wait_for(lambda: self.updates or self._poller is not poller, min(timeout, 50))
            if self._poller is not poller:
                raise Refusal(409, "Conflict: terminated by other getUpdates request")
            return self.updates[:100]

    def _sendMessage(self, **fields):
        if not fields["text"].strip():
            raise Refusal(400, "Bad Request: message text is empty")
        if len(fields["text"].encode("utf-16-le")) > 2 * 4096:
            raise Refusal(400, "Bad Request: message is too long")
        self.sent.append(fields)
        return {"message_id": next(self._message_ids), "date": 1, "chat": {"id": fields["chat_id"], "type": "private"}}

    def _sendChatAction(self, chat_id, action):
        return True

    def _getFile(self, file_id):
        if len(self.files[file_id]) > 20 << 20:
            raise Refusal(400, "Bad Request: file is too big")
        return {"file_id": file_id, "file_unique_id": file_id, "file_path": f"files/{file_id}"}
