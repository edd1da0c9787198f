"""The optional packages. Only a command installs one, and only into the environment that run.py has made."""

import sys
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.system.processes import succeeds_in_view

MODULES = {
    "anthropic": ("anthropic",),
    "embeddings": ("onnxruntime", "tokenizers", "huggingface_hub"),
    "local": ("openai", "xllamacpp", "huggingface_hub"),
    "openai": ("openai",),
    "voice": ("av", "faster_whisper", "huggingface_hub"),
    "whatsapp": ("neonize",),
}
"""What each extra brings. It also has a line in pyproject.toml, and its pins in requirements/."""

CHECKOUT = Path(__file__).resolve().parents[2]


def is_installed(extra: str) -> bool:
    return all(map(find_spec, MODULES[extra]))


def advice(extra: str) -> str:
    command = f"python3 run.py extras {extra}" if _is_under_run_py() else f'pip install ".[{extra}]"'
    return f'This needs the extra "{extra}". In the clone, run: {command}'


def require(extra: str) -> None:
    if is_installed(extra):
        return
    if _is_under_run_py() and succeeds_in_view([sys.executable, str(CHECKOUT / "run.py"), "extras", extra]):
        invalidate_caches()
    if not is_installed(extra):
        raise UserError(advice(extra))


def _is_under_run_py() -> bool:
    environment = (CHECKOUT / ".venv").resolve()
    return Path(sys.prefix).resolve() == environment and (environment / "installed").exists()
