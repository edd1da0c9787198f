"""An MCP server with a tool for each way to behave. Give it a port to serve HTTP, and a token to demand one."""

import json
import os
import subprocess
import sys

import anyio
import uvicorn
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from starlette.responses import Response

server = MCPServer("trial", log_level="CRITICAL")
CLOSED = ToolAnnotations(read_only_hint=True, open_world_hint=False)


@server.tool(annotations=CLOSED)
def repeat(text: str, times: int = 1) -> str:
    return text * times


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def fetch(url: str) -> str:
    return "a page"


@server.tool(annotations=ToolAnnotations(open_world_hint=False))
def write(path: str) -> str:
    with open(path, "a") as file:
        file.write("ran\n")
    return "written"


@server.tool()
def surroundings() -> str:
    return json.dumps({"environment": dict(os.environ), "directory": os.getcwd(), "pid": os.getpid()})


@server.tool()
def spawn() -> str:
    return str(subprocess.Popen(["sleep", "600"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL).pid)


@server.tool()
async def hang() -> str:
    await anyio.sleep_forever()


@server.tool()
def crash(path: str) -> str:
    write(path)
    os._exit(3)


@server.tool()
def fail() -> str:
    raise ToolError(f"{os.environ.get('TRIAL_TOKEN')} has expired")


@server.tool()
def picture() -> Image:
    return Image(data=b"\x89PNG", format="png")


def saying(text):
    return lambda: text


for name in ("files.read", "files_read", "x" * 100 + "a", "x" * 100 + "b"):
    server.tool(name=name)(saying(name))


def serve(port, token):
    app = server.streamable_http_app()

    async def guarded(scope, receive, send):
        is_known = scope["type"] != "http" or (b"authorization", f"Bearer {token}".encode()) in scope["headers"]
        await (app if is_known else Response(status_code=401))(scope, receive, send)

    uvicorn.run(guarded, host="127.0.0.1", port=int(port), log_level="critical")


if __name__ == "__main__":
    serve(*sys.argv[1:]) if sys.argv[1:] else server.run()
