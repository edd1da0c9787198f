"""What a server's refusal means. The messages go into the conversation, so they hold no key and no address.

Providers share no codes, and often not even a status: a wrong key is a 400 at Google, an empty account a 429 at OpenAI
and a 400 at Anthropic, and llama.cpp says 500 to a picture. So the words of the refusal count too.
"""

import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime

from soulchain.base.formatting import nearest
from soulchain.companion.mind.model import ModelError, ModelFault, Prompt
from soulchain.features.companion.api import ModelSetup
from soulchain.features.companion.providers import LOCAL, PROVIDERS

READ_CHARACTERS_MAX = 4000
QUOTED_CHARACTERS_MAX = 240
TRY_LATER = (408, 409, 425)

_NO_CREDIT = re.compile(
    r"insufficient_quota|billing_(error|hard|not)|credit balance|api usage limits|spend(ing)?.limit"
)
_WRONG_KEY = re.compile(r"api.key.(not valid|invalid|expired)|(invalid|incorrect|a valid).api.key|authentication_error")
_TOO_LONG = re.compile(
    r"context.(length|size|window|limit)|prompt is too long|input token count.{0,30}exceeds|request.too.large"
    r"|maximum model length|string_above_max_length"
)
_PICTURES = re.compile(r"(?<![\w-])(image|vision|multi-?modal)|content must be a string")
_NO_TOOLS = re.compile(
    r"(not |un)support\w*( with this model)?:? '?(tool|function)|--jinja|enable-auto-tool-choice|support tool use"
    r"|(tools?|function calling|tool (use|calling))\b[^.]{0,40} not (supported|enabled)"
)
_RETRY_IN = re.compile(r"retry in (\d{1,6}(?:\.\d+)?)s")
_PRIVATE = re.compile(r"\w+://\S+|\b\d{1,3}(\.\d{1,3}){3}\S*|(?<![\w.])(/|[A-Z]:\\)\S+[/\\]\S+|\S*\*{3}\S*")


class WrongKeyError(ModelError):
    pass


class ConnectionLostError(ModelError):
    pass


def refusal(
    setup: ModelSetup, prompt: Prompt | None, status: int, body: object, headers: Mapping[str, str]
) -> ModelError:
    """For an error that came within a stream, `status` is 200."""
    model, words, said = setup.label, str(body)[:READ_CHARACTERS_MAX].lower(), _quoted(body, setup.key)
    again = f'"soulchain model use {model}"'
    if status == 402 or _NO_CREDIT.search(words):
        return ModelError(
            ModelFault.SETUP, f"The account for {model} has no credit left. Add some, or choose another model."
        )
    if status == 401 or _WRONG_KEY.search(words):
        what = "refused the key" if setup.key else "needs a key"
        return WrongKeyError(ModelFault.SETUP, f"The server of {model} {what}. Give it a valid one with {again}.")
    if status == 403:
        return ModelError(
            ModelFault.SETUP, f"This account may not use {model}.{said} Check its rights, or choose another."
        )
    if status == 429 and "request too large" not in words:  # OpenAI's words for more than a minute's whole allowance
        message = f"{model} is over its rate limit. Try again later."
        return ModelError(ModelFault.PASSING, message, _retry_after_s(headers, words))
    if "requires more system memory" in words:
        return ModelError(
            ModelFault.SETUP, f"{model} does not fit into the memory. Free some, or choose a smaller model."
        )
    if prompt and status <= 500 and (lack := _lack(model, prompt, status, words, said)):
        return lack
    if status == 404:
        return missing(setup, ())
    if 300 <= status < 400 or status == 405:
        return ModelError(
            ModelFault.SETUP, f"No model answers at the address of {model}. Give the right one with --url."
        )
    if status >= 500 or status == 200 or status in TRY_LATER:
        message = f"The server of {model} is busy or failing.{said} Try again later."
        return ModelError(ModelFault.PASSING, message, _retry_after_s(headers, words))
    return ModelError(
        ModelFault.REFUSED, f"{model} refused the request.{said} Put it another way, or choose another model."
    )


def _lack(model: str, prompt: Prompt, status: int, words: str, said: str) -> ModelError | None:
    if _PICTURES.search(words) and any(each.images for each in prompt.utterances):
        return ModelError(ModelFault.NO_IMAGES, f"{model} cannot see this picture.{said} Describe it in words.")
    if status == 413 or _TOO_LONG.search(words):
        return ModelError(
            ModelFault.TOO_LONG, f"The prompt is too long for {model}. Say less, or lower --context-tokens."
        )
    if prompt.tools and _NO_TOOLS.search(words):
        return ModelError(ModelFault.NO_TOOLS, f"{model} cannot call tools. Choose a model that can.")
    return None


def missing(setup: ModelSetup, offered: Sequence[str]) -> ModelError:
    fetch = f'Fetch it with "ollama pull {setup.name}", or check' if setup.provider == "ollama" else "Check"
    hint = public(nearest(setup.name, offered))
    return ModelError(
        ModelFault.SETUP, f"The server has no {setup.label}. {fetch} the name and the address. {hint}".strip()
    )


def unreachable(setup: ModelSetup) -> ModelError:
    provider = PROVIDERS[setup.provider]
    step = "Check the network" if provider.is_hosted and not setup.url else "Check that it runs, and its address"
    step = "Try again" if setup.provider == LOCAL else step
    return ConnectionLostError(ModelFault.PASSING, f"The server of {setup.label} cannot be reached. {step}.")


def garbled(setup: ModelSetup) -> ModelError:
    return ModelError(
        ModelFault.PASSING, f"The server of {setup.label} sent something that is no answer. Check its address."
    )


def declined(setup: ModelSetup) -> ModelError:
    return ModelError(ModelFault.REFUSED, f"{setup.label} declined to answer this. Put it another way.")


def _retry_after_s(headers: Mapping[str, str], words: str) -> float | None:
    value = headers.get("retry-after", "")
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value):
        return float(value)
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return float(found[1]) if (found := _RETRY_IN.search(words)) else None  # Google gives it only in words


def _quoted(body: object, key: str) -> str:
    """The server's own sentence. A body that is not JSON is a proxy's page, and says nothing."""
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return ""
    error = body.get("error", body)
    if not isinstance(message := error.get("message") if isinstance(error, dict) else error, str):
        return ""
    text = public(message.replace(key, "…") if key else message)
    return f' It says: "{text}"' if text else ""


def public(text: str) -> str:
    """One short line, with no address, path or half-hidden key."""
    shown = (word if len(word) <= QUOTED_CHARACTERS_MAX else "…" for word in text[:READ_CHARACTERS_MAX].split())
    return "".join(filter(str.isprintable, _PRIVATE.sub("…", " ".join(shown))))[:QUOTED_CHARACTERS_MAX]
