import pytest

from soulchain import Soul, UserError


@pytest.fixture
def laptop(process):
    device = process("laptop")
    device.init()
    return device


def test_the_commands(laptop):
    laptop.run("remember", "-", "--tier", "core", "--event", "2026-03-02", stdin="Ada likes \x1b[31m sencha")
    laptop.start()
    (hit,) = laptop.ask("recall", "sencha", "--since", "2026-03-01")["hits"]
    assert (hit["text"], hit["tier"], hit["day"]) == ("Ada likes \x1b[31m sencha", "core", "2026-03-02")
    assert laptop.read(hit["path"]).split("\n")[hit["line"] - 1] == hit["text"]
    assert "- Ada likes \\x1b[31m sencha (2026-03-02, user, confidence 1)\n" in laptop.run("context")
    said = [laptop.run("observe", "I keep bees on the roof.", "Noted.") for _ in range(3)]
    assert [line.split()[0] for line in said] == ["Kept", "Counted", "Counted"]
    assert "1 fact proposed." in laptop.run("consolidate")


def test_a_subscriber_that_fails_or_never_reads_harms_no_other(laptop):
    laptop.start()
    with Soul.open(home=laptop.home) as soul, Soul.open(home=laptop.home) as idle:
        idle.events()
        with Soul.open(home=laptop.home) as failing:
            failing.events()
        events = soul.events(timeout_s=60)
        laptop.write("a.md", "tea")
        assert ("saved", "a.md") in ((event.kind, event.path) for event in events)


def test_events_need_a_running_node(laptop):
    with Soul.open(home=laptop.home) as soul, pytest.raises(UserError, match="soulchain start"):
        soul.events()
