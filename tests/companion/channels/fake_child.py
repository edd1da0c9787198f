"""Stands in for the WhatsApp child. It says each line that is added to `says`, and notes its orders in `orders`."""

import json
import os
import sys
import threading
import time
from pathlib import Path


def say(line):
    os.write(1, line.encode())


def follow():
    with Path("../says").open() as says:
        says.seek(int(said.read_text()) if (said := Path("../said")).exists() else 0)
        while True:
            if not (line := says.readline()):
                time.sleep(0.01)
                continue
            said.write_text(str(says.tell()))
            if line == "exit\n":
                os._exit(1)
            say(line)


Path("keys.db").touch()
Path("../environment").write_text(json.dumps(dict(os.environ)))
with Path("../pids").open("a") as pids:
    print(os.getpid(), file=pids)
threading.Thread(target=follow, daemon=True).start()
for line in sys.stdin:
    with Path("../orders").open("a") as orders:
        orders.write(line)
    order = json.loads(line)
    if order["text"] == "crash":
        break
    error = "SendMessageError" if order["text"] == "fail" else ""
    say(json.dumps({"type": "OrderDone", "id": order["id"], "error": error, "data": order["handle"]}) + "\n")
os._exit(0)
