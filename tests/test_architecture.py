"""Rules of the layout that import-linter cannot check."""

import ast
import inspect
import re
import subprocess
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from re import _parser

import soulchain
import soulchain_crdt
import soulchain_protocol
from soulchain import AsyncSoul, Soul
from soulchain.rpc.request import Request, name_of
from soulchain.testing import Simulation
from soulchain_crdt.patterns import LazyPattern

SOURCE = Path(soulchain.__file__).parent
# The MCP memory server's schemas name these, and the simulator's `Link` is public.
NAMED_TWICE = {"Entity", "Graph", "Relation", "Link"}


def test_no_two_public_classes_share_a_name():
    modules = (ast.parse(path.read_bytes()) for path in SOURCE.rglob("*.py"))
    names = Counter(node.name for module in modules for node in module.body if isinstance(node, ast.ClassDef))
    assert {name for name, count in names.items() if count > 1 and not name.startswith("_")} <= NAMED_TWICE


def test_only_the_platform_layer_asks_which_system_it_is_on():
    asking = re.compile(
        r"\b(sys\.platform|os\.(name|uname|fsync|getuid)|AF_UNIX|(import|from) platform)\b|from sys import.* platform\b"
    )
    modules = [path.relative_to(SOURCE) for path in SOURCE.rglob("*.py") if asking.search(path.read_text("utf-8"))]
    assert {module.parts[0] for module in modules} == {"system"}


def test_nothing_writes_to_the_environment():
    writing = re.compile(r"os\.(putenv|environb?(\[.*\] = |\.update|\.setdefault| \|=))")
    assert [path.name for path in SOURCE.rglob("*.py") if writing.search(path.read_text("utf-8"))] == []


def test_every_request_has_a_route():
    for api in SOURCE.glob("features/*/api.py"):
        import_module(f"soulchain.features.{api.parent.name}.api")
    kinds = [kind for kind in Request.__subclasses__() if kind.__module__.startswith("soulchain.features")]
    router = Simulation().add("laptop").process.assembly.router
    assert len(kinds) > 50
    assert [router.find(name_of(kind)).kind for kind in kinds] == kinds


def test_async_soul_has_every_method_of_an_open_soul():
    methods = {name for name, member in inspect.getmembers(Soul, inspect.isfunction) if not name.startswith("_")}
    assert methods - set(vars(AsyncSoul)) == {"rotate"}  # which needs the soul closed


def test_no_pattern_repeats_a_plain_group_possessively():
    """Before Python 3.11.5, `(?:…)*+` keeps what its last, failed round had read. `(?>…)*+` is right everywhere."""
    packages = (soulchain, soulchain_crdt, soulchain_protocol)
    names = (each.name for package in packages for each in walk_packages(package.__path__, package.__name__ + "."))
    modules = (import_module(name) for name in names if not name.endswith("__main__") and ".windows." not in name)
    patterns = {
        each for module in modules for each in vars(module).values() if isinstance(each, re.Pattern | LazyPattern)
    }
    assert len(patterns) > 50
    assert has_possessive_group(_parser.parse(r"(a|(?:\s++(?!#))*+)"))
    assert [each for each in patterns if has_possessive_group(_parser.parse(each.pattern, each.flags))] == []


def has_possessive_group(node):
    if not isinstance(node, tuple | list | _parser.SubPattern):
        return False
    if isinstance(node, tuple) and node[0] is _parser.POSSESSIVE_REPEAT:
        (first, _), *rest = node[1][2]
        if rest or first not in (_parser.ATOMIC_GROUP, _parser.IN, _parser.LITERAL, _parser.NOT_LITERAL, _parser.ANY):
            return True
    return any(map(has_possessive_group, node))


def test_importing_a_module_of_the_package_does_not_load_the_client():
    program = "import sys; from soulchain import layout; assert 'soulchain.client' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
