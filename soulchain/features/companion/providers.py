"""Who can provide a model, and what each one needs."""

from msgspec import Struct

from soulchain.base.secret_variables import (
    ANTHROPIC_KEY_VARIABLE,
    GEMINI_KEY_VARIABLE,
    LLAMA_KEY_VARIABLE,
    OPENAI_KEY_VARIABLE,
)

LOCAL = "local"
NO_KEY = "none"  # given none, an SDK would look for one in the environment


class Provider(Struct, frozen=True):
    title: str
    extra: str
    url: str
    context_tokens: int
    """The default. A hosted model holds far more, but every token in a prompt is paid for."""
    key_variable: str = ""
    is_hosted: bool = False
    suggestion: str = ""


PROVIDERS = {
    "openai": Provider(
        "OpenAI", "openai", "https://api.openai.com/v1", 32_768, OPENAI_KEY_VARIABLE, True, "gpt-5.4-mini"
    ),
    "anthropic": Provider(
        "Anthropic", "anthropic", "https://api.anthropic.com", 32_768, ANTHROPIC_KEY_VARIABLE, True, "claude-haiku-5-5"
    ),
    "gemini": Provider(
        "Google",
        "openai",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        32_768,
        GEMINI_KEY_VARIABLE,
        True,
        "gemini-flash-latest",
    ),
    # Ollama's own default on most machines. It drops in silence what does not fit, and no request here can raise it.
    "ollama": Provider("Ollama", "openai", "http://127.0.0.1:11434/v1", 4096),
    "llamacpp": Provider("llama.cpp", "openai", "http://127.0.0.1:8080/v1", 8192, LLAMA_KEY_VARIABLE),
    LOCAL: Provider("The embedded server", "local", "", 8192),
}
