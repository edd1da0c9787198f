"""`python -m simulations.fuzz TARGET [libFuzzer options]` runs one target under atheris."""

import sys
import tempfile
from importlib import import_module
from pathlib import Path

INPUT_BYTES_MAX = 4096
INPUT_TIMEOUT_S = 10


def main(name: str = "", *options: str) -> None:
    try:
        atheris = import_module("atheris")
    except ImportError:
        sys.exit('Fuzzing needs atheris. Run "pip install atheris".')
    with atheris.instrument_imports(include=["soulchain_protocol", "soulchain_crdt"]):
        from simulations.fuzz.targets import TARGETS
    if name not in TARGETS:
        sys.exit(f"Name a target: {', '.join(TARGETS)}.")
    with tempfile.TemporaryDirectory() as corpus:
        for number, example in enumerate(TARGETS[name].examples):
            Path(corpus, str(number)).write_bytes(example)
        defaults = [f"-max_len={INPUT_BYTES_MAX}", f"-timeout={INPUT_TIMEOUT_S}"]
        atheris.Setup([sys.argv[0], corpus, *defaults, *options], TARGETS[name].run)
        atheris.Fuzz()


main(*sys.argv[1:])
