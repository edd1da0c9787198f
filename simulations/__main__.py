"""`python -m simulations [NAME] ...` runs the module `simulations.NAME`, by default the seeded simulator."""

import pkgutil
import runpy
import sys

import simulations

DEFAULT = "seeded"


def main() -> None:
    name = sys.argv.pop(1) if len(sys.argv) > 1 and not sys.argv[1].startswith("-") else DEFAULT
    known = sorted(module.name for module in pkgutil.iter_modules(simulations.__path__) if module.name[0] != "_")
    if name not in known:
        sys.exit(f'There is no simulation "{name}". Choose one of: {", ".join(known)}.')
    runpy.run_module(f"simulations.{name}", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
