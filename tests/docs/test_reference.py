"""The manual names all that a user can call, and nothing that is not there."""

import dataclasses
import inspect
import re

import pytest

import soulchain
from soulchain import Soul
from tests.docs.pages import GUIDES, PAGES, ROOT, commands, flags_in, flags_of, name_of, spans, unknown_flags

COMMANDS = ROOT / "docs/reference/commands.md"
API = ROOT / "docs/reference/api.md"
SOURCE = "\n".join(path.read_text("utf-8") for path in ROOT.glob("soulchain/**/*.py"))

SAID_ONCE = {"--soul", "--folder", "--json", "--listen", "--peer", "--discovery", "--bootstrap", "--upnp"}
SAID_ONCE |= {"--max-upload", "--max-download"}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"\]\(.*?\)|[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_leads_to_every_guide():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [name_of(page) for page in GUIDES if f"({name_of(page)})" not in readme] == ["README.md"]


def test_every_command_and_option_is_in_the_reference():
    assert flags_of(commands()["graph", "add"]), "the commands are not loaded"
    missing, shown = [], spans(COMMANDS)
    for words, command in commands().items():
        synopses = [span for span in shown if tuple(span.split()[: len(words)]) == words]
        flags = SAID_ONCE | set(flags_in(" ".join(synopses)))
        missing += [words] * (not synopses) + [(words, names) for names in flags_of(command) if flags.isdisjoint(names)]
    assert missing == []


def test_every_option_beside_a_command_exists():
    synopses = [span for page in GUIDES for span in spans(page) if (span.split()[0],) in commands()]
    assert synopses
    assert [(span, flags) for span in synopses if (flags := unknown_flags(span))] == []


def test_every_environment_variable_is_in_the_reference():
    variables = re.compile(r"\bSOULCHAIN_[A-Z_]+")
    assert set(variables.findall(COMMANDS.read_text("utf-8"))) == set(variables.findall(SOURCE))


def test_every_method_is_in_the_reference_with_its_arguments():
    calls = filter(None, (re.fullmatch(r"(?:Soul\.)?(\w+)\((.*)\)", span) for span in spans(API)))
    shown = {
        call[1]: re.findall(r"(?:^|, )\*?(\w+)", call[2]) for call in calls if not hasattr(soulchain.Graph, call[1])
    }
    methods = {name: method for name, method in inspect.getmembers(Soul, callable) if not name.startswith("_")}
    assert shown == {
        name: [each for each in inspect.signature(method).parameters if each != "self"]
        for name, method in methods.items()
    }


def test_every_result_is_in_the_reference_with_its_fields():
    rows = re.findall(r"^\| `([A-Z]\w+)` \| (.*)", API.read_text("utf-8"), re.MULTILINE)
    results = filter(dataclasses.is_dataclass, (getattr(soulchain, name) for name in soulchain.__all__))
    assert {name: re.findall(r"\w+", fields) for name, fields in rows} == {
        result.__name__: [field.name for field in dataclasses.fields(result)] for result in results
    }
