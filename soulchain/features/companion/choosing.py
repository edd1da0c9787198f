"""From what the owner asks for to a device's model. A key goes only to the address that it was given for."""

import os
import re
import shlex
from ipaddress import ip_address
from typing import Literal
from urllib.parse import urlsplit

from soulchain.base.errors import UserError
from soulchain.features.companion import gguf
from soulchain.features.companion.api import ModelSetup
from soulchain.features.companion.providers import LOCAL, PROVIDERS

HOSTED_DAILY_TOKENS = 500_000
UNKNOWN_CONTEXT_TOKENS = 8192
TOKENS_MIN, TOKENS_MAX = 1024, 1 << 40
CONTEXT_TOKENS_MAX = 1 << 24
OLLAMA_PORT = 11434

DailyTokens = int | Literal["unlimited"] | None

_NAME = re.compile(r"\w[\w.:/@+=-]{0,199}")
_KEY = re.compile(r"[!-~]{0,4096}")


def split(model: str) -> tuple[str, str]:
    provider, _, name = model.partition(":")
    if provider not in PROVIDERS:
        raise UserError(f"Name the model as PROVIDER:NAME. The providers are {', '.join(PROVIDERS)}.")
    if provider != LOCAL and not _NAME.fullmatch(name):
        example = PROVIDERS[provider].suggestion or "NAME"
        raise UserError(f"{name!r} is not the name of a model. Write it like {provider}:{example}.")
    return provider, name


def setup_for(
    model: str,
    present: ModelSetup | None,
    *,
    url: str = "",
    key: str | None = None,
    daily_tokens: DailyTokens = None,
    context_tokens: int | None = None,
) -> ModelSetup:
    """At the same server as the `present` model, its key and its budget stay. The result may lack a key."""
    provider, name = split(model)
    check_limits(daily_tokens, context_tokens)
    if provider == LOCAL:
        if url or key or not name:
            raise UserError("A local model has a file, and no address or key. Write it like local:FILE.gguf.")
        path = gguf.model_file(name)
        name, url = gguf.name_of(path), str(path)
    else:
        url = _server_url(provider, url)
    kept = present if present and (present.provider, present.url) == (provider, url) else None
    if key is None:
        key = _key_in_environment(provider, url) or (kept.key if kept else "")
    if daily_tokens is None:
        # Ollama passes the calls for a model with such a tag on to its paid service.
        is_paid = PROVIDERS[provider].is_hosted or (provider == "ollama" and name.endswith((":cloud", "-cloud")))
        usual = HOSTED_DAILY_TOKENS if is_paid else None
        daily_tokens = kept.daily_tokens if kept and (kept.daily_tokens or kept.name == name) else usual
    if context_tokens is None:
        usual = UNKNOWN_CONTEXT_TOKENS if provider == "openai" and url else PROVIDERS[provider].context_tokens
        context_tokens = kept.context_tokens if kept and kept.name == name else usual
    limit = None if daily_tokens == "unlimited" else daily_tokens
    return ModelSetup(provider, name, url, valid_key(key), limit, context_tokens)


def command_for(setup: ModelSetup) -> str:
    """With its address, or the soul's talk would go to the provider's own."""
    place = [setup.label, "--url", setup.url] if setup.url else [setup.label]
    limits = "--daily-tokens", str(setup.daily_tokens or "unlimited"), "--context-tokens", str(setup.context_tokens)
    model = [f"{LOCAL}:{setup.url}"] if setup.provider == LOCAL else place
    return shlex.join(["soulchain", "model", "use", *model, *limits])


def check_limits(daily_tokens: DailyTokens, context_tokens: int | None) -> None:
    if daily_tokens not in (None, "unlimited") and not _is_between(daily_tokens, 1, TOKENS_MAX):
        raise UserError(f'{daily_tokens!r} is no daily budget. Give a number of tokens above 0, or "unlimited".')
    if context_tokens is not None and not _is_between(context_tokens, TOKENS_MIN, CONTEXT_TOKENS_MAX):
        raise UserError(
            f"{context_tokens!r} is no size for a context. Give {TOKENS_MIN} to {CONTEXT_TOKENS_MAX} tokens."
        )


def require_key(setup: ModelSetup) -> None:
    if (provider := PROVIDERS[setup.provider]).is_hosted and not (setup.key or setup.url):
        raise UserError(f"{provider.title} needs a key. Put it in {provider.key_variable}, and run this again.")


def valid_key(key: str) -> str:
    if not _KEY.fullmatch(key := key.strip()):
        raise UserError("The key has a space or an unusual character in it. Copy it again.")
    return key


def redirection_of(provider: str) -> str:
    """The variable, if it is set, that sends other programs to another service, whose key the usual one then holds."""
    variable = f"{provider.upper()}_BASE_URL"
    url, usual = os.environ.get(variable, "").rstrip("/"), PROVIDERS[provider]
    return variable if usual.is_hosted and url not in ("", usual.url) else ""


def ollama_url() -> str:
    """OLLAMA_HOST, read as Ollama reads it."""
    given = os.environ.get("OLLAMA_HOST", "").strip().strip("\"'")
    try:
        parts = urlsplit(given if "://" in given else f"http://{given}")
        port = parts.port or (None if "://" in given else OLLAMA_PORT)
        host = "127.0.0.1" if parts.hostname in (None, "0.0.0.0", "::") else parts.hostname
        host = f"[{host}]" if ":" in str(host) else host
        return _server_url("ollama", f"{parts.scheme}://{host}{f':{port}' if port else ''}{parts.path}")
    except (ValueError, UserError):
        raise UserError("OLLAMA_HOST is not an address. Set it like 127.0.0.1:11434, or give --url.") from None


def is_on_this_device(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _key_in_environment(provider: str, url: str) -> str:
    key = os.environ.get(PROVIDERS[provider].key_variable, "").strip()
    if key and not url and (variable := redirection_of(provider)):
        raise UserError(
            f"{variable} is set, so {PROVIDERS[provider].key_variable} may be another service's key. "
            f'Give that address to "soulchain model use" with --url, or unset {variable}.'
        )
    return key


def _server_url(provider: str, url: str) -> str:
    """Empty for a hosted provider's own."""
    usual = PROVIDERS[provider]
    if not url:
        return ollama_url() if provider == "ollama" else "" if usual.is_hosted else usual.url
    if not _is_plain_url(url):
        raise UserError("Write the address like https://HOST/v1, with no user, password or query in it.")
    scheme, _, rest = url.rstrip("/").partition(":")
    url = f"{scheme.lower()}:{rest}"
    if provider == "anthropic":
        url = url.removesuffix("/v1")  # which its SDK adds
    elif not usual.is_hosted:
        url = url.removesuffix("/v1") + "/v1"
    return "" if usual.is_hosted and url == usual.url else url


def _is_plain_url(url: str) -> bool:
    import httpx2  # slow to import, and every command loads this module

    try:
        parts = httpx2.URL(url)
        is_plain = url.isprintable() and not set(url) & set(" @?#\\") and urlsplit(url).port != 0
        return is_plain and parts.scheme in ("http", "https") and bool(parts.raw_host.decode().encode("idna"))
    except (httpx2.InvalidURL, ValueError):
        return False


def _is_between(number: object, least: int, most: int) -> bool:
    return type(number) is int and least <= number <= most
