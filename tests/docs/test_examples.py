"""The manual's examples work. They are taken from the pages, so a new one is run as soon as it is written."""

import json
import re
import shlex

import pytest

from soulchain import Soul
from soulchain.node.config import load_options, settings_path
from soulchain.sync.home import Home
from tests.docs.pages import GUIDES, ROOT, Line, blocks, name_of, parse, shell_lines, spans, unknown_flags
from tests.docs.reader import Reader

pytestmark = pytest.mark.slow

NOT_RUN = (
    # Other programs. A soulchain command that one of them is given is parsed.
    "sudo ", "podman ", "tailscale ", "caddy ", "claude ", "openclaw ", "pip ", "uv ", "export ",
    # The project's own checks and measurements.
    "python3 run.py install", "python3 run.py uninstall", "python3 run.py extras",  # see tests/bootstrap/
    "python3 run.py test", ".ci/", "SOULCHAIN_TEST_WINE=", "python -m simulations",
    # Only parsed, because they download a model or ask a provider.
    "soulchain embeddings on", "soulchain model use", "soulchain speech use",
    # Only parsed, because they start a server from the internet, or need one.
    "soulchain tool add", "soulchain tool allow", "soulchain tool revoke", "soulchain tool remove",
    # Only parsed, because it needs a model. tests/lab/test_command.py gives it one.
    "soulchain lab --real-model",
    # Only parsed, because they need a model. tests/features/tasks/test_commands.py gives them one.
    "soulchain task ",
    # Only parsed, because they need an IPFS node. tests/features/pinning/ gives them one.
    "soulchain archive", "soulchain recover",
    # Only parsed, because it would reach a messenger. tests/companion/channels/ gives it fakes.
    "soulchain channel add",
    # Only parsed, because it waits for a browser, or changes the menu. tests/frontends/app/ gives it both.
    "soulchain app", "python3 run.py app",
    # Only parsed, because they need a terminal and a model. tests/frontends/cli/talk/ gives them both.
    "soulchain chat", "python3 run.py chat", "soulchain found",
)  # fmt: skip
NOT_EXAMPLES = ("markdown", "mermaid", "ini", "gitignore")

_HANDED_ON = re.compile(r"""(?:-- soulchain|soulchain\)") (.*)""")
_EXCERPT = re.compile(r"^# (soulchain/\S+\.py)\n", re.MULTILINE)
_PLACEHOLDER = re.compile(r"\b[A-Z]{2,}( |$)|--path$")


def upgrade_from_soul_chain(reader):
    words = "dawn mist leaf root bloom frost rain wind tide peak vale glen reef dune moss fern"
    (folder := reader.desktop.directory / "path/to/soul").mkdir(parents=True)
    (folder / ".soul-chain").write_text(json.dumps({"mnemonic": words}))


def keep_the_laptop(reader):
    reader.create_soul()
    reader.joiner = "laptop"


def keep_a_workspace(reader):
    """The desktop has heard of it by the time that it is attached there."""
    reader.create_soul()
    (workspace := reader.device("laptop").directory / ".openclaw/workspace").mkdir(parents=True)
    (workspace / "MEMORY.md").write_text("- rows daily\n")
    reader.type(reader.device("laptop"), ["folder", "add", str(workspace), "--as", "wren"])
    reader.type(reader.desktop, ["sync"])


SCENES = {
    "docs/guides/folders.md": keep_a_workspace,
    "README.md": lambda reader: None,
    "CONTRIBUTING.md": lambda reader: None,
    "docs/guides/soul-chain.md": upgrade_from_soul_chain,
    "docs/guides/lost-device.md": keep_the_laptop,
}
"""What a page takes for granted, where that is not `Reader.create_soul`."""


@pytest.fixture
def reader(tmp_path):
    with Reader(tmp_path) as made:
        yield made


def runnable(lines):
    """The others are checked as far as they can be."""
    for line in lines:
        if line.arguments and " [-" in line.text:
            assert unknown_flags(" ".join(line.arguments)) == []
        elif not line.text.startswith(NOT_RUN):
            assert line.arguments, f"{line.text!r} is not soulchain's. If it cannot be run, add it to NOT_RUN."
            yield line
        elif handed_on := _HANDED_ON.search(line.text):
            parse(shlex.split(handed_on[1], comments=True))
        elif line.arguments:
            parse(line.arguments)


def has_examples(page):
    return any(language not in NOT_EXAMPLES for language, _ in blocks(page))


def check_excerpts(text):
    """Code under a comment that names a source file is not run, but must be in that file."""
    _, *pieces = _EXCERPT.split(text)
    for path, code in zip(pieces[::2], pieces[1::2], strict=True):
        source = {line.strip() for line in (ROOT / path).read_text("utf-8").splitlines()}
        quoted = {line.partition("  # ")[0].strip() for line in code.splitlines()}
        assert quoted - {"", "..."} <= source, f"{path} has changed"


def follow(page, reader):
    for language, text in blocks(page):
        if language == "python" and _EXCERPT.match(text):
            check_excerpts(text)
        elif language == "python":
            reader.run_python(text)
        elif language == "toml" and "[[event]]" in text:
            (reader.desktop.directory / "mine.toml").write_text(text)
        elif language == "toml":
            settings_path(home := Home.find(root=reader.root)).parent.mkdir(parents=True, exist_ok=True)
            settings_path(home).write_text(text)
            load_options(home)
        elif language == "json":
            for server in json.loads(text).get("mcpServers", {}).values():
                parse(server["args"])
        elif language not in NOT_EXAMPLES:
            assert language in ("sh", "console", ""), f"nothing checks a block of {language}"
            reader.type_block(runnable(shell_lines(language, text)))


@pytest.mark.parametrize("page", [page for page in GUIDES if has_examples(page)], ids=name_of)
def test_a_page_can_be_followed_from_top_to_bottom(page, reader, monkeypatch):
    monkeypatch.chdir(reader.desktop.directory)
    SCENES.get(name_of(page), Reader.create_soul)(reader)
    follow(page, reader)


def hold_a_deletion(reader):
    notes = {f"notes/{number}.md": f"{number}\n" for number in range(12)}
    reader.desktop.write_all(notes)
    Soul.open(home=reader.desktop.home).close()
    for path in notes:
        (reader.desktop.folder / path).unlink()
    return reader.desktop


def become_a_keeper(reader):
    reader.type_block([Line("soulchain token --keeper"), Line("soulchain join", "keeper")])
    return reader.device("keeper")


def drift(reader):
    reader.desktop.write_all({"MEMORY.md": "- My boat is called Albatross.\n- My sister lives in Bergen.\n"})
    with Soul.open(home=reader.desktop.home) as soul:
        soul.draft_suite(plain=True)
        soul.run_suite(plain=True)
        soul.write("MEMORY.md", "- Nothing is known.\n")
        soul.run_suite(plain=True)
    return reader.desktop


OCCASIONS = {"deletions": hold_a_deletion, "quota": become_a_keeper, "eval accept": drift, "eval rollback": drift}
IN_THE_TEXT = {span for page in GUIDES for span in spans(page) if Line(span).arguments}


@pytest.mark.parametrize("text", sorted(IN_THE_TEXT))
def test_a_command_in_the_running_text_works(text, reader):
    if _PLACEHOLDER.search(text):
        assert unknown_flags(text.removeprefix("soulchain ")) == []
        return
    for line in runnable([Line(text)]):
        reader.create_soul()
        occasion = OCCASIONS.get(" ".join(line.arguments[:2])) or OCCASIONS.get(line.arguments[0])
        reader.type(occasion(reader) if occasion else reader.desktop, line.arguments)


@pytest.mark.parametrize(
    ("block", "complaint"),
    [
        ("sh\nsoulchain status --jsno", "No such option"),
        ("console\n$ soulchain blame missing.md", "missing.md"),
        ("\nsoulchain verify [--mend]", "--mend"),
        ("sh\nclaude mcp add soulchain -- soulchain mcp --stdio", "No such option"),
        ("sh\nsoulchian status", "add it to NOT_RUN"),
        ("sh\nsoulchain start --soul 'a b'", "did not start"),
        ("python\nfrom soulchain import Spirit", "Spirit"),
        ("python\n# soulchain/layout.py\nSPIRIT = 1", "has changed"),
        ("toml\ndiscover = 'none'", "no setting"),
    ],
)
def test_a_wrong_example_is_caught(block, complaint, reader):
    (page := reader.root / "page.md").write_text(f"```{block}\n```\n")
    reader.create_soul()
    with pytest.raises(Exception, match=complaint):
        follow(page, reader)
