"""What a running Ollama has to offer. Its own API says more than OpenAI's protocol can."""

import re
from contextlib import suppress

import httpx2
import msgspec

TIMEOUT_S = 2.0
MODELS_MAX = 12

_CONTEXT = re.compile(r"^num_ctx\s+(\d{1,8})$", re.MULTILINE)
_FAILURES = (httpx2.HTTPError, httpx2.InvalidURL, msgspec.DecodeError)


class _Tag(msgspec.Struct):
    name: str
    remote_host: str = ""
    context_length: int = 0


class _Tags(msgspec.Struct):
    models: list[_Tag]


class _Shown(msgspec.Struct):
    capabilities: list[str] | None = None
    parameters: str = ""


def chat_models(url: str) -> list[str]:
    """Those that run on its own hardware, with the ones that can call tools first. Empty if it does not answer."""
    with suppress(*_FAILURES), _client(url) as http:
        own = [tag.name for tag in _tags(http, "tags") if not tag.remote_host][:MODELS_MAX]
        able = {name: _show(http, name).capabilities or ["completion"] for name in own}
        return sorted((name for name in own if "completion" in able[name]), key=lambda name: "tools" not in able[name])
    return []


def context_tokens(url: str, name: str) -> int | None:
    """What it gives this model. It tells only while the model is loaded, or if the model sets its own."""
    with suppress(*_FAILURES), _client(url) as http:
        if found := _CONTEXT.search(_show(http, name).parameters):
            return int(found[1])
        return (
            next((tag.context_length for tag in _tags(http, "ps") if tag.name in (name, f"{name}:latest")), 0) or None
        )
    return None


async def is_blind(http: httpx2.AsyncClient, url: str, name: str) -> bool:
    """It drops a picture in silence if the model cannot see. False if it does not say."""
    with suppress(*_FAILURES):
        shown = await http.post(f"{url.removesuffix('/v1')}/api/show", json={"model": name}, timeout=TIMEOUT_S)
        capabilities = msgspec.json.decode(shown.content, type=_Shown).capabilities
        return capabilities is not None and "vision" not in capabilities
    return False


def _client(url: str) -> httpx2.Client:
    return httpx2.Client(base_url=url.removesuffix("/v1"), timeout=TIMEOUT_S, trust_env=False)


def _tags(http: httpx2.Client, which: str) -> list[_Tag]:
    return msgspec.json.decode(http.get(f"/api/{which}").content, type=_Tags).models


def _show(http: httpx2.Client, name: str) -> _Shown:
    return msgspec.json.decode(http.post("/api/show", json={"model": name}).content, type=_Shown)
