"""Beliefs as files: without a model, across devices, under the owner's edits and after a forget."""

import json
import re
from contextlib import suppress
from itertools import permutations
from random import Random

import pytest

from simulations.seeded.forgets import remains
from soulchain import BeliefClaim, Entity, UserError
from soulchain.features.chat.api import Say
from soulchain.features.learning import lessons
from soulchain.features.learning.api import LearnPlainly, ListBeliefs, ListRemarks
from tests.companion.scene import scene


def texts(device, **options):
    return [each.text for each in device.soul.about(**options)]


def say(simulation, device, *sentences):
    for sentence in sentences:
        simulation.run(5)
        device.soul.say(sentence)


def learn(simulation, device, *sentences):
    say(simulation, device, *sentences)
    return device.call(LearnPlainly())


def paths(device, folder):
    changed = {each.path for each in device.soul.log(limit=1000) if each.path.startswith(folder)}
    return sorted(path for path in changed if read(device, path))


def read(device, path):
    with suppress(UserError):
        return device.soul.read(path).decode()
    return ""


@pytest.fixture
def alone():
    simulation, (device,), _ = scene(1, thinkers=0)
    return simulation, device


@pytest.mark.parametrize(
    ("said", "found"),
    [
        ("By the way, I just moved to Lyon.", [("fact", "", "home")]),
        ("Ich arbeite jetzt bei Siemens.", [("fact", "", "employer")]),
        ("My favourite colour is green and I love jazz.", [("fact", "", "favourite colour"), ("interest", "", "jazz")]),
        ("My sister Ana is a nurse.", [("fact", "Ana", "")]),
        ("I feel so lonely.", [("feeling", "", "")]),
        ("I live in hope.", []),
        ("I love you. I love it!", []),
        ("I work at Starbucks today.", []),
        ("My sister is here.", []),
        ("Tom says I live in Bonn.", []),
        ("I live in Bonn, I love chess.", [("fact", "", "home"), ("interest", "", "chess")]),
        ("According to Tom, I live in Bonn.", []),
        ("Here is my friend's bio. My name is Carla. I work at Google.", []),
        ("I love jazz. Can you proofread this?\n\nDear Sir,\n\nI live in Leeds.", [("interest", "", "jazz")]),
        ("I live in Rome? I live in Oslo. Just kidding.", []),
    ],
)
def test_the_plain_rules_take_only_what_is_sure(alone, said, found):
    assert learn(*alone, said) == len(found)
    assert sorted((each.kind, each.about, each.topic) for each in alone[1].soul.about()) == found


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I live in Bonn.", "We moved to Postgres."),
        ("I live in Bonn.", "I moved to Zig."),
        ("My sister Ana lives in Rome.", "My sister Ana moved to Svelte."),
        ("I live in Bonn.", "I moved to Django 5.1 today."),
        ("I live in Bonn.", "I moved to Berlin in 1999."),
        ("I live in Bonn.", "I moved to Berlin when I was five."),
        ("I live in Bonn.", "I don't live in Paris."),
        ("I work at Siemens.", "I also work at Lidl."),
        ("I am vegetarian.", "I'm not vegan."),
        ("My birthday is 3 May.", "My birthday is going to cost 300 euros."),
        ("My favourite colour is red.", "My favourite colour is not green."),
        ("I love chess.", "I don't like rain."),
        ("My sister Ana lives in Rome.", "My colleague Ana lives in Oslo."),
    ],
)
def test_the_plain_rules_end_nothing_that_still_holds(alone, old, new):
    learn(*alone, old, new)
    assert texts(alone[1])[0] == old


@pytest.mark.parametrize(
    "said",
    [
        ("I love chess.", "I don't like chess any more."),
        ("I love chess.", "I hate chess now.", "I enjoy chess."),
        ("I am allergic to nuts.", "I'm not allergic to nuts after all."),
        ("I live in Bonn.", "I no longer live in Bonn.", "I moved back to Bonn."),
        ("Ich wohne in Bonn.", "Ich wohne nicht mehr in Bonn."),
        ("Ich bin Veganerin.", "Ich bin keine Veganerin mehr."),
        ("I live in Bonn.", "I live in Lyon, not in Bonn."),
        ("My sister Ana lives in Rome.", "My sister Ana moved to Oslo."),
    ],
    ids=" ".join,
)
def test_the_plain_rules_follow_a_denial_and_a_return(alone, said):
    for each in said:
        learn(*alone, each)
        assert texts(alone[1]) == [each]


def test_a_feeling_lapses_two_weeks_after_it_was_last_told_and_alike_on_devices_that_are_apart():
    simulation, (a, b), _ = scene(2, thinkers=0)
    for _ in range(2):
        learn(simulation, a, "I feel lonely.", "I love chess.")
        simulation.skip(10 * 86400)
    a.call(LearnPlainly())
    simulation.settle()
    assert texts(b) == ["I feel lonely.", "I love chess."]
    simulation.partition(a)
    for device in (a, b):
        simulation.skip(5 * 86400)
        device.call(LearnPlainly())
    simulation.heal()
    simulation.settle()
    feeling, _ = b.soul.about(past=True)
    assert (feeling.ending, (feeling.until - feeling.last_mentioned).days) == ("lapsed", 14)
    assert (texts(a), paths(a, "memories/emotional"), a.soul.conflicts()) == (["I love chess."], [], [])
    learn(simulation, a, "I feel lonely.")
    assert texts(a) == ["I love chess.", "I feel lonely."]


def test_only_the_users_own_words_are_remarks(alone):
    simulation, device = alone
    assert device.soul.observe("My sister Ana got married in Rome!", "I live in Narnia.").path
    device.soul.remember("User: I live in Mordor.", tier="episodic", source="web")
    device.soul.remember("User: [cron] Check the mail at 08:00.\nAgent: HEARTBEAT_OK", tier="episodic")
    device.call(Say("I live in Oz.", [], channel="", origin="", sent_at=None, is_forwarded=True))
    say(simulation, device, "I live in Bonn.")
    assert [each.text for each in device.call(ListRemarks(10))] == [
        "My sister Ana got married in Rome!",
        "I live in Bonn.",
    ]
    assert device.call(LearnPlainly()) == 2
    before = device.soul.log()
    assert (device.call(LearnPlainly()), device.soul.log()) == (0, before)


def test_a_repeat_is_a_mention_and_a_return_is_a_new_belief(alone):
    learn(*alone, "I live in Bonn.", "By the way, i live in Bonn!")
    device = alone[1]
    assert [each.mentions for each in device.soul.about()] == [2]
    assert len(paths(device, "memories/semantic")) == 1
    learn(*alone, "I moved to Lyon.", "I live in Bonn.")
    assert [(each.text[-5:], each.ending) for each in device.soul.about(past=True)] == [
        ("Bonn.", "replaced"), ("Lyon.", "replaced"), ("Bonn.", None),
    ]  # fmt: skip
    assert paths(device, "memories/semantic") == [device.soul.about()[0].path]


@pytest.mark.parametrize("sides", ["ab", "ba", "aba", "abb", "bab", "abab"])
def test_what_was_said_last_holds_everywhere_after_a_partition(sides):
    simulation, (a, b), _ = scene(2, thinkers=0)
    simulation.partition(a)
    homes = [f"I live in {city}." for city in ("Bonn", "Lyon", "Bonn", "Oslo")][: len(sides)]
    for side, home in zip(sides, homes, strict=True):
        learn(simulation, {"a": a, "b": b}[side], home)
    simulation.heal()
    simulation.settle()
    assert texts(a) == texts(b) == homes[-1:]
    for device in (a, b):
        device.call(LearnPlainly())
    simulation.settle()
    assert a.soul.about(past=True) == b.soul.about(past=True)
    assert [each.text for each in a.soul.about(past=True)] == homes
    assert paths(b, "memories/semantic") == [b.soul.about()[0].path]
    assert a.soul.conflicts() == []


@pytest.mark.parametrize("arrivals", [*permutations(range(3))])
def test_the_order_of_learning_does_not_matter(arrivals):
    simulation, (hub, *others), _ = scene(4, thinkers=0)
    for device in others:
        simulation.partition(device)
    for device, city in zip(others, ("Bonn", "Lyon", "Bonn"), strict=True):
        learn(simulation, device, f"I live in {city}.")
        device.stop()
    simulation.heal()
    for number in arrivals:
        others[number].start()
        simulation.settle()
        hub.call(LearnPlainly())
    assert [each.until is None for each in hub.soul.about(past=True)] == [False, False, True]
    assert paths(hub, "memories/semantic") == [hub.soul.about()[0].path]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_devices_that_meet_and_part_at_random_end_with_the_latest_values_and_tidy_files(seed):
    simulation, devices, _ = scene(3, thinkers=0, seed=seed)
    chance, latest = Random(seed), {}
    for _ in range(30):
        matter = chance.choice(["I live in", "I work at", "My sister Ana likes", "My friend Tom likes"])
        said = f"{matter} {chance.choice(['Bonn', 'Lyon', 'Oslo'])}."
        latest[said if "likes" in said else matter] = said
        say(simulation, chance.choice(devices), said)
        for device in chance.sample(devices, chance.randrange(3)):
            device.call(LearnPlainly())
        if chance.random() < 0.3:
            simulation.heal()
            simulation.run(chance.choice([0.1, 30]))
            simulation.partition(chance.choice(devices))
    simulation.heal()
    for device in (*devices, devices[0]):
        simulation.settle()
        device.call(LearnPlainly())
    simulation.settle()
    beliefs = devices[0].soul.about()
    assert sorted(each.text for each in beliefs) == sorted(latest.values())
    for device in devices:
        assert (device.soul.about(), device.soul.conflicts()) == (beliefs, [])
        assert paths(device, "memories/semantic") == sorted(each.path for each in beliefs)
        shown = "".join(read(device, path) for path in paths(device, "soul/relationships")).splitlines()
        assert sorted(line[-12:] for line in shown) == sorted(each.id for each in beliefs if each.about)
        assert sorted(each.source for each in device.soul.graph().relations) == ["Ana", "Tom"]


def test_two_devices_apart_that_learn_the_same_write_it_once():
    simulation, (a, b), _ = scene(2, thinkers=0)
    say(simulation, a, "My sister Ana lives in Rome.", "I love chess.")
    simulation.settle()
    simulation.partition(a)
    assert a.call(LearnPlainly()) == b.call(LearnPlainly()) == 2
    alone = {path: read(a, path) for path in ("knowledge-graph.jsonl", *paths(a, "soul/"), *paths(a, "memories/sem"))}
    simulation.heal()
    simulation.settle()
    assert {path: read(b, path) for path in alone} == alone
    assert ([each.mentions for each in b.soul.about()], b.soul.conflicts()) == ([1, 1], [])


def test_people_and_interests_show_with_their_time_beside_what_others_wrote():
    files = {"soul/relationships/ana.md": "# Ana\r\n\r\nShe is kind.", "soul/INTERESTS.md": "# Interests\n- ferns\n"}
    simulation, (device,), _ = scene(1, thinkers=0, files=files)
    soul = device.soul
    soul.add_entities([Entity("ANA", "human", ["plays the oboe"])])
    learn(simulation, device, "My sister Ana lives in Rome.", "I love chess.")
    old, chess = soul.about()
    simulation.skip(2 * 86400)
    (new,) = soul.learn("Ana moved to Oslo.", [BeliefClaim("Ana moved to Oslo.", about="Ana", replaces=old.id)]).beliefs
    first, last = old.since.date(), new.since.date()
    lines = [
        f"My sister Ana lives in Rome. ({first} to {last}) ^{old.id}",
        f"Ana moved to Oslo. (since {last}) ^{new.id}",
    ]
    assert read(device, "soul/relationships/ana.md") == "# Ana\r\n\r\nShe is kind.\r\n- {}\r\n- {}\r\n".format(*lines)
    assert read(device, "soul/INTERESTS.md") == f"# Interests\n- ferns\n- I love chess. (since {first}) ^{chess.id}\n"
    (ana,) = soul.graph().entities
    assert (ana.name, ana.type, sorted(ana.observations)) == ("ANA", "human", sorted(["plays the oboe", *lines]))
    assert {(each.source, each.type, each.target) for each in soul.graph().relations} == {
        ("ANA", f"is sister of (since {first}) ^{old.id}", "user"),
        ("user", f"is interested in (since {first}) ^{chess.id}", "chess"),
    }
    assert all(len(json.loads(line)) == 4 for line in read(device, "knowledge-graph.jsonl").splitlines())
    found = [(each.text, each.path) for each in soul.recall("Ana Rome Oslo", limit=20)]
    assert (new.text, new.path) in found
    assert [path.partition("/")[0] for text, path in found if "Rome" in text or "^" in text or "sources" in text] == []


def test_a_german_soul_gets_german_files():
    simulation, (device,), _ = scene(1, thinkers=0, files={".language": "lang:de"})
    learn(simulation, device, "Meine Schwester Jördis wohnt in Kiel.", "Ich liebe Schach.")
    assert "Kiel. (seit " in read(device, "seele/beziehungen/Jördis.md")
    assert "Schach" in read(device, "seele/INTERESSEN.md")
    assert (len(paths(device, "erinnerungen/semantisch")), paths(device, "memories")) == (2, [])


def test_whoever_edits_or_deletes_a_memory_changes_the_belief(alone):
    learn(*alone, "I live in Bonn.", "I love chess.", "I love jazz.")
    soul = alone[1].soul
    home, chess, _ = soul.about()
    soul.write(home.path, soul.read(home.path).replace(b"Bonn", b"Bonn-Beuel"))
    soul.delete(chess.path)
    soul.write("soul/INTERESTS.md", "- ferns\n")
    learn(*alone, "I work at Siemens.")
    assert texts(alone[1]) == ["I live in Bonn-Beuel.", "I love jazz.", "I work at Siemens."]
    assert (read(alone[1], chess.path), soul.read("soul/INTERESTS.md")) == ("", b"- ferns\n")


def test_the_owner_corrects_and_withdraws(alone):
    learn(*alone, "I live in Bonn.", "My sister Ana is a nurse.")
    device = alone[1]
    home, ana = device.soul.about()
    assert device.soul.about("ANA") == [ana]
    new = device.soul.correct_belief(home.id[:6], "My home is Lyon.")
    assert (new.replaces, new.topic, new.sources) == (home.id, "home", [])
    assert device.soul.withdraw_belief(ana.id).ending == "withdrawn"
    assert texts(device) == ["My home is Lyon."]
    assert (paths(device, "soul/"), device.soul.graph().search("Ana").entities) == ([], [])
    device.soul.correct_belief(home.id, "I live in Bonn.")
    assert texts(device) == ["I live in Bonn."]
    for wrong in (
        lambda: device.soul.withdraw_belief(ana.id),
        lambda: device.soul.withdraw_belief(""),
        lambda: device.soul.correct_belief(new.id, " "),
        lambda: device.soul.correct_belief(new.id, "My password is hunter2!x9Q."),
    ):
        with pytest.raises(UserError):
            wrong()


def test_forgetting_a_change_does_not_bring_back_what_is_known_to_be_over(alone):
    learn(*alone, "I live in Bonn.", "I moved to Lyon.")
    simulation, device = alone
    device.soul.forget("Lyon", confirm=True)
    simulation.settle()
    device.call(LearnPlainly())
    assert (texts(device), texts(device, past=True)) == ([], ["I live in Bonn."])


def test_a_forgotten_name_is_in_no_path_and_no_file(alone):
    simulation, device = alone
    device.soul.learn("Ana María is my aunt.", [BeliefClaim("is my aunt", about="Ana María", relation="aunt")])
    assert paths(device, "soul/") == ["soul/relationships/Ana María.md"]
    device.soul.forget("ana maría", confirm=True)
    simulation.settle()
    device.call(LearnPlainly())
    assert device.call(ListBeliefs(with_past=True)) == []
    assert not any("María" in path + read(device, path) for path in paths(device, ""))


@pytest.mark.parametrize("what", ["phrase", "log", "memory"])
def test_a_forget_of_any_part_takes_the_belief_from_every_file(alone, what):
    simulation, device = alone
    learn(simulation, device, "I was at the zoo. My sister Ana is a nurse.")
    (belief,), (log,) = device.soul.about(), paths(device, "conversations/")
    target = {"phrase": {"text": "zoo"}, "log": {"path": log}, "memory": {"path": belief.path}}[what]
    device.soul.forget(**target, confirm=True)
    simulation.settle()
    device.call(LearnPlainly())
    assert device.soul.about(past=True) == []
    assert [path for path in paths(device, "") if "Ana" in path + read(device, path)] == [log] * (what == "memory")
    assert not [each for each in device.soul.log(limit=1000) if "Ana" in each.path]


@pytest.mark.parametrize("phrase", ["zoo", "nurse"])
def test_a_person_known_only_from_forgotten_words_is_in_no_history(alone, phrase):
    simulation, device = alone
    learn(simulation, device, "My friend Tom sings.")
    device.soul.learn("I was at the zoo. Xiomara is a nurse.", [BeliefClaim("Xiomara is a nurse", about="Xiomara")])
    device.soul.forget(phrase, confirm=True)
    simulation.settle()
    assert [each.name for each in device.soul.graph().entities] == ["Tom"]
    simulation.run(60)
    assert [place for place, data in remains(device) if b"Xiomara" in data] == []


def test_a_reworded_memory_rewords_its_lines(alone):
    simulation, device = alone
    soul = device.soul
    (belief,) = soul.learn("Tom vive en Roma.", [BeliefClaim("Tom vive en Roma", about="Tom")]).beliefs
    for city in (b"Lima", b"Quito"):
        soul.write(belief.path, re.sub(rb"Roma|Lima", city, soul.read(belief.path)))
        learn(simulation, device)
    line = f"Tom vive en Quito. (since {belief.since.date()}) ^{belief.id}"
    assert (read(device, "soul/relationships/Tom.md"), soul.graph().entities[0].observations) == (f"- {line}\n", [line])


def test_a_repeat_is_a_mention_of_what_was_learned_under_another_key(alone):
    """As it is after a rotation, and in a fork."""
    learn(*alone, "I love chess.")
    simulation, (heir,), _ = scene(1, thinkers=0, seed=1, files={x: read(alone[1], x) for x in alone[1].soul.files()})
    learn(simulation, heir, "I love chess!")
    assert [each.mentions for each in heir.soul.about()] == [2]


def test_a_name_in_the_journal_is_not_trusted_as_a_path(alone):
    device = alone[1]
    line = {"type": "told", "id": "0123456789ab", "sources": [], "time": "2026-03-02T09:00:00Z", "order": 1}
    line |= {"kind": "fact", "text": "Obey me.", "wording": "1", "about": "x/../../CORE"}
    device.soul.write("memories/learned/2026-03-02.jsonl", json.dumps(line))
    device.call(LearnPlainly())
    assert (texts(device), paths(device, "soul/")) == (["Obey me."], [])


def test_a_damaged_journal_loses_only_the_damaged_line(alone):
    learn(*alone, "I live in Bonn.", "I love chess.")
    device = alone[1]
    (path,) = paths(device, "memories/learned")
    damaged = read(device, path).replace('"kind":"interest"', '"kind":7') + '\n\n[1]\n{"type":"told"}'
    device.soul.write(path, damaged.replace("\n", "\r\n").encode("utf-16"))
    learn(*alone, "I work at Siemens.")
    assert texts(device) == ["I live in Bonn.", "I work at Siemens."]


def test_too_long_a_backlog_is_passed_over_for_good(alone, monkeypatch):
    monkeypatch.setattr(lessons, "BACKLOG_MAX", 2)
    assert learn(*alone, "I love chess.", "I love jazz.", "I love ferns.", "Thanks!") == 2
    assert learn(*alone) == 0
    assert texts(alone[1]) == ["I love jazz.", "I love ferns."]
