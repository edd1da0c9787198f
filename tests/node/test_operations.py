"""Calls name their operations in strings, which no type checker follows."""

import ast
import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import soulchain
from soulchain.features.status.service import Service
from soulchain.rpc.router import AREAS

SERVICES = {"sync": Service} | {area: resolve_name(name) for area, name in AREAS.items()}
OPERATION = re.compile(rf"({'|'.join(SERVICES)})\.\w+")
CALLERS = {"_call", "_do", "_once_indexed", "call"}


def calls():
    """Each operation that the source calls, with the names of its arguments: None for any given by `**`."""
    for file in Path(soulchain.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in CALLERS:
                for argument in node.args:
                    if isinstance(argument, ast.Constant) and OPERATION.fullmatch(str(argument.value)):
                        yield argument.value, {keyword.arg for keyword in node.keywords}


def test_each_call_fits_the_method_that_it_names():
    for operation, given in calls():
        area, name = operation.split(".")
        taken = set(inspect.signature(getattr(SERVICES[area], name)).parameters) - {"self"}
        assert given - {None} <= taken if None in given else given == taken, operation


def test_each_method_of_an_area_is_called():
    methods = {f"{area}.{name}" for area, service in SERVICES.items() for name in vars(service) if name[0] != "_"}
    assert methods == {operation for operation, _ in calls()}
