"""A joiner's unrelated identity never changes the soul unasked, and is never lost."""

import pytest

from soulchain.base.times import time_of
from soulchain.node.starter_seed import starter_seed

FORM = "# Who am I?\n\nMake this yours.\n\n- **Name:**\n  {}\n- **Manner:**\n  {}\n\n---\n\nIt is a start.\nSave it.\n"
WREN, KITE, BLANK = FORM.format("Wren", "dry"), FORM.format("Kite", "dry"), FORM.format("_(pick)_", "_(say how)_")
TEMPLATE = "# Soul\n\nBe useful.\n\nHave opinions.\n\nAsk before acting.\n"
EDITED = TEMPLATE.replace("Have opinions.\n\n", "")
SEED, OTHER_SEED = (starter_seed(time_of(days * 86_400_000)).decode() for days in (20_000, 20_001))


def offered(device):
    """For each file, the joiner's version that waits for the owner."""
    conflicts = device.soul.conflicts()
    return {each.path: version.text for each in conflicts for version in each.versions if version.device == "server"}


@pytest.mark.parametrize(
    ("path", "ours", "theirs"),
    [
        ("IDENTITY.md", WREN, BLANK),
        ("IDENTITY.md", WREN, KITE),
        ("IDENTITY.md", "# Me\n\n- **Name:** Wren\n", BLANK),
        ("workspace/IDENTITY.md", WREN, KITE),
        ("USER.md", "# User\n\n- likes tea\n", "# User\n\n- keeps bees\n"),
        ("SOUL.md", "# Soul\n", TEMPLATE),
        ("soul/CORE.md", "# Axioms\n\n1. Honesty\n", "# Axioms\n\n1. Speed\n"),
        ("SEED.md", SEED, OTHER_SEED),
        ("SEED.md", SEED, SEED.replace("honesty", "speed").replace("care", "thrift")),
        (".language", "lang:en", "lang:de"),
    ],
    ids=lambda value: value if len(value) < 22 and "\n" not in value else "",
)
def test_an_unrelated_version_waits_for_the_owner(house, path, ours, theirs):
    laptop, server = house.add("laptop", {path: ours}), house.add("server", {path: theirs})
    assert house.meet(laptop, server) == server.tree() == {path: ours.encode()}
    assert offered(laptop) == offered(server) == {path: theirs}
    assert laptop.soul.proposals() == []
    laptop.soul.resolve(laptop.soul.conflicts()[0].id, 2)
    assert house.meet(server, laptop) == laptop.tree() == {path: theirs.encode()}


def test_it_still_waits_after_the_agent_has_edited_the_file(house):
    laptop, server = house.add("laptop", {"IDENTITY.md": WREN}), house.add("server", {"IDENTITY.md": KITE})
    house.meet(laptop, server)
    laptop.append("IDENTITY.md", "I like rain.\n")
    house.meet(laptop, server)
    assert offered(laptop) == offered(server) == {"IDENTITY.md": KITE}


@pytest.mark.parametrize("sign", [{"BOOTSTRAP.md": "Hello.\n"}, {"IDENTITY.md": BLANK}, {"IDENTITY.md": KITE}])
def test_another_agents_template_brings_back_no_line(house, sign):
    laptop = house.add("laptop", own := {"AGENTS.md": EDITED, "IDENTITY.md": WREN, "SOUL.md": EDITED})
    server = house.add("server", {"AGENTS.md": TEMPLATE, "SOUL.md": TEMPLATE, "memory/day.md": "- new\n", **sign})
    expected = {path: text.encode() for path, text in {**own, "memory/day.md": "- new\n"}.items()}
    assert house.meet(laptop, server) == expected
    assert offered(laptop)["SOUL.md"] == offered(laptop)["AGENTS.md"] == TEMPLATE


def test_an_install_between_the_join_and_the_first_sync_is_no_different(house):
    laptop, server = house.add("laptop", {"IDENTITY.md": WREN}), house.add("server")
    server.write_all({"IDENTITY.md": BLANK, "USER.md": "# User\n", "BOOTSTRAP.md": "Hello.\n"})
    assert house.meet(laptop, server) == {"IDENTITY.md": WREN.encode(), "USER.md": b"# User\n"}
    assert offered(laptop) == {"IDENTITY.md": BLANK}


def test_a_diverged_copy_merges(house):
    user = "# User\n\n- Name: Ada\n{}\n## Places\n- the sea\n{}".format
    memory = SEED.replace("@MEM{\n", "@MEM{\n  [active]2024-10-05.tea:green\n")
    laptop = house.add("laptop", {"IDENTITY.md": WREN, "USER.md": user("- a sister\n", ""), "SEED.md": SEED})
    server = house.add("server", {"IDENTITY.md": WREN, "USER.md": user("", "- Oslo\n"), "SEED.md": memory})
    merged = house.meet(laptop, server)
    assert (merged["USER.md"].decode(), merged["SEED.md"].decode()) == (user("- a sister\n", "- Oslo\n"), memory)
    assert offered(laptop) == {}


def test_the_template_that_the_soul_began_with_is_only_an_old_copy(house):
    laptop = house.add("laptop", {"IDENTITY.md": BLANK})
    laptop.write("IDENTITY.md", WREN)
    server = house.add("server", {"IDENTITY.md": BLANK})
    assert house.meet(server, laptop) == {"IDENTITY.md": WREN.encode()}
    assert offered(laptop) == {}


def test_joiners_that_meet_each_other_first_keep_their_identities_back(house):
    laptop = house.add("laptop", own := {"IDENTITY.md": WREN, "SOUL.md": EDITED})
    server = house.add("server", {"IDENTITY.md": KITE, "SOUL.md": TEMPLATE, "a.md": "a\n"})
    desktop = house.add("desktop")
    assert house.meet(desktop, server) == {"a.md": b"a\n"}
    assert "identity files wait" in server.soul.status().problems[0].message
    house.connect(server, desktop)
    house.settle()
    house.connect(laptop, desktop)
    house.settle()
    assert laptop.tree() == server.tree() == {path: text.encode() for path, text in {**own, "a.md": "a\n"}.items()}
    assert offered(laptop) == {"IDENTITY.md": KITE, "SOUL.md": TEMPLATE}
    assert server.soul.status().problems == []


def test_joiners_can_do_without_a_creator_that_is_gone(house):
    house.add("laptop", {"IDENTITY.md": WREN})
    server, desktop = house.add("server", {"IDENTITY.md": KITE}), house.add("desktop", {"IDENTITY.md": BLANK})
    house.meet(server, desktop)
    for device in (server, desktop):
        device.soul.verify(repair=True, alone=True)
        house.meet(server, desktop)
    assert server.tree() == desktop.tree() == {"IDENTITY.md": KITE.encode()}


def test_a_deleted_identity_does_not_return_mixed_with_a_joiners(house):
    laptop = house.add("laptop", {"IDENTITY.md": WREN, "a.md": "a\n"})
    laptop.soul.delete("IDENTITY.md")
    server = house.add("server", {"IDENTITY.md": KITE})
    assert house.meet(laptop, server) == {"a.md": b"a\n"}
    assert offered(laptop) == {"IDENTITY.md": KITE}


def test_a_member_may_make_a_deleted_identity_anew(house):
    laptop, server = house.pair({"IDENTITY.md": WREN, "a.md": "a\n"})
    laptop.soul.delete("IDENTITY.md")
    house.meet(laptop, server)
    server.write("IDENTITY.md", KITE)
    assert house.meet(laptop, server)["IDENTITY.md"] == KITE.encode()
