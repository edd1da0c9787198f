import pytest

from soulchain.companion.mind.calls import input_tokens_of
from soulchain.companion.mind.chores import QUIET_S
from soulchain.companion.mind.learning import learn
from soulchain.companion.mind.model import ModelError, ModelFault
from soulchain.companion.mind.prompt import Room
from soulchain.features.learning import lessons as reading
from soulchain.features.learning.api import LearnPlainly
from soulchain.testing import SimulatedCompanion
from tests.companion.findings import answer, finding, is_lesson, lesson_of, understanding
from tests.companion.scene import echo, scene

HOMES = {home: {"topic": "home"} for home in ("Vivo en Madrid.", "Me mudé a Lima.", "Ahora resido en Quito.")}


def learning(script, count=1, thinkers=1, **options):
    simulation, devices, _ = scene(count, thinkers=0)
    return simulation, devices, [learner(device, script, **options) for device in devices[:thinkers]]


def learner(device, script, **options):
    companion = SimulatedCompanion(device, lambda prompt: (script if is_lesson(prompt) else echo)(prompt), **options)
    companion.routine = {"learning": learn}
    return companion


def talk(simulation, device, *messages):
    for message in messages:
        device.soul.say(message)
        simulation.run(3)
    simulation.run(3 * QUIET_S)


def lessons(companion):
    return [lesson_of(each) for each in companion.model.prompts if is_lesson(each)]


def believed(device):
    return [each.text for each in device.soul.about()]


def test_a_batch_costs_one_call_and_each_remark_is_read_once():
    news = "My sister Ana got married in Rome yesterday!"
    simulation, (device,), (companion,) = learning(understanding({news: {"about": "Ana"}, **HOMES}))
    talk(simulation, device, news, "Vivo en Madrid.", "Me mudé a Lima.")
    assert device.soul.recall("married", tier="episodic")
    talk(simulation, device, "Thanks!")
    device.stop()
    device.start()
    simulation.live(86400)
    assert [len(each["remarks"]) for each in lessons(companion)] == [3]
    assert [(each.text, each.mentions) for each in device.soul.about()] == [(news, 1), ("Me mudé a Lima.", 1)]


def test_a_feeling_has_lapsed_when_talk_resumes():
    simulation, (device,), _ = learning(understanding({"Estoy triste.": {"kind": "feeling"}}))
    talk(simulation, device, "Estoy triste.")
    simulation.skip(15 * 86400)
    talk(simulation, device, "Thanks!")
    assert [each.ending for each in device.soul.about(past=True)] == ["lapsed"]


def test_what_another_agent_observed_is_learned_without_the_agents_side():
    simulation, (device,), (companion,) = learning(
        lambda prompt: answer(finding("passed my driving test"), finding("You live in Narnia"))
    )
    device.soul.observe("I finally passed my driving test in Leeds!", "You live in Narnia.")
    talk(simulation, device)
    assert believed(device) == ["I finally passed my driving test in Leeds!"]
    assert "Narnia" not in str(lessons(companion))


def test_a_repeat_in_other_words_makes_no_copy_but_news_is_not_taken_for_one():
    said = ["My cat Miso has diabetes.", "As you know, diabetes is what Miso has.", "My cat Tofu has diabetes."]
    simulation, (device,), _ = learning(understanding({each: {"repeats": "cat Miso"} for each in said}))
    for each in said:
        talk(simulation, device, each)
    assert [(each.text, each.mentions) for each in device.soul.about()] == [(said[0], 2), (said[2], 1)]


@pytest.mark.parametrize(
    ("said", "calls"),
    [
        ("not JSON", 2 * reading.READINGS_MAX),
        (ModelError(ModelFault.REFUSED, "No."), reading.READINGS_MAX),
        (answer(finding("I own a yacht.", replaces=99, repeats=-1)), 1),
    ],
)
def test_rubbish_is_soon_given_up_and_the_plain_rules_step_in(said, calls):
    simulation, (device,), (companion,) = learning(lambda prompt: said)
    talk(simulation, device, "I live in Bonn.")
    simulation.live(86400)
    assert (believed(device), len(lessons(companion))) == (["I live in Bonn."], calls)


@pytest.mark.parametrize("link", [{"repeats": "moved to Riga"}, {"repeats": ""}])
def test_a_change_ends_the_old_value_in_each_wording(link):
    said = ["Ana has moved to Riga.", "My sister Ana lives in Riga.", "Ana has moved to Cork."]
    meanings = {each: {"about": "Ana", "topic": "home", **(link if "lives" in each else {})} for each in said}
    simulation, (device,), _ = learning(understanding(meanings))
    for each in said:
        talk(simulation, device, each)
    assert believed(device) == said[-1:]


@pytest.mark.parametrize(
    ("topic", "said"),
    [
        ("employer", ["I work at Hooli.", "Since Monday Vandelay pays my salary.", "I have joined Stark."]),
        ("home", ["I live in Bonn.", "We have settled in Lyon.", "I have put down roots in Porto."]),
    ],
)
def test_a_change_is_learned_in_words_that_no_list_has(topic, said):
    simulation, (device,), _ = learning(understanding({each: {"topic": topic} for each in said}))
    for each in said:
        talk(simulation, device, each)
        assert believed(device) == [each]


def test_a_fact_that_can_change_is_shown_however_many_beliefs_share_more_words():
    walks = [f"Mira and I walked along the river {number} times." for number in range(20)]
    homes = ["I live in Bonn.", "Mira and I walked along the river, and have settled in Lyon."]
    meanings = {each: {} for each in walks} | {each: {"topic": "home"} for each in homes}
    simulation, (device,), _ = learning(understanding(meanings))
    talk(simulation, device, homes[0], *walks)
    talk(simulation, device, homes[1])
    assert believed(device) == [*walks, homes[1]]


def test_a_change_is_learned_once_the_model_talks_sense_again():
    simulation, (device,), (companion,) = learning(understanding(HOMES))
    talk(simulation, device, "Vivo en Madrid.")
    sensible, companion.model.script = companion.model.script, lambda prompt: "Rubbish."
    talk(simulation, device, "Me mudé a Lima.")
    companion.model.script = sensible
    simulation.live(3600)
    assert believed(device) == ["Me mudé a Lima."]


def test_a_remark_waits_for_a_model_that_is_down_even_if_the_rules_have_read_it():
    simulation, (device,), (companion,) = learning(lambda prompt: ModelError(ModelFault.SETUP, "No credit."))
    talk(simulation, device, "Vivo en Madrid.", "I love chess.")
    assert device.call(LearnPlainly()) == 1
    companion.model.script = understanding({**HOMES, "I love chess.": {"kind": "interest"}})
    simulation.live(3600)
    assert [(each.text, each.mentions) for each in device.soul.about()] == [
        ("Vivo en Madrid.", 1),
        ("I love chess.", 1),
    ]


@pytest.mark.parametrize("mend", ["withdraw", "correct", "forget"])
def test_a_model_that_is_set_later_does_not_bring_back_what_the_owner_took_away(mend):
    simulation, (device,), _ = scene(1, thinkers=0)
    soul, said = device.soul, "I moved to Lyon." if mend == "forget" else "I moved to Lyon and we have a dog."
    soul.say(said)
    device.call(LearnPlainly())
    (belief,) = soul.about()
    if mend == "forget":
        soul.forget(path=belief.path, confirm=True)
    elif mend == "correct":
        soul.correct_belief(belief.id, "I moved to Lille.")
    else:
        soul.withdraw_belief(belief.id)
    companion = learner(device, understanding({said: {}}))
    simulation.live(900)
    assert lessons(companion) and believed(device) == ["I moved to Lille."] * (mend == "correct")


def test_a_remark_that_arrives_late_is_learned_as_the_older_one():
    simulation, (a, b), _ = learning(understanding(HOMES), count=2)
    simulation.partition(b)
    talk(simulation, b, "Vivo en Madrid.")
    talk(simulation, a, "Me mudé a Lima.")
    simulation.heal()
    simulation.live(600)
    assert [(each.text, each.ending) for each in b.soul.about(past=True)] == [
        ("Vivo en Madrid.", "replaced"),
        ("Me mudé a Lima.", None),
    ]


def test_two_sides_that_each_replace_a_belief_end_with_the_latest():
    said = ["El gato se llama Miso.", "Ahora el gato se llama Tofu.", "Al final el gato se llama Nori."]
    simulation, (a, b), _ = learning(understanding({each: {"replaces": "Miso"} for each in said}), 2, thinkers=2)
    talk(simulation, a, said[0])
    simulation.partition(b)
    simulation.live(300)
    talk(simulation, b, said[1])
    talk(simulation, a, said[2])
    assert (believed(a), believed(b)) == ([said[2]], [said[1]])
    simulation.heal()
    simulation.live(600)
    for device in (a, b):
        assert believed(device) == [each.text for each in device.soul.recall("gato", tier="semantic")] == [said[2]]
        assert device.soul.conflicts() == []


def test_what_is_forgotten_while_the_model_reads_it_is_not_learned():
    simulation, (device,), (companion,) = learning(understanding(HOMES))
    device.soul.say("Vivo en Madrid.")
    while not lessons(companion):
        simulation.run(0.1)
    device.soul.forget("Madrid", confirm=True)
    simulation.live(600)
    assert device.soul.about(past=True) == []


def test_a_first_run_reads_only_the_latest_and_each_call_fits_the_model(monkeypatch):
    monkeypatch.setattr(reading, "FIRST_BACKLOG_MAX", 4)
    simulation, (device,), _ = scene(1, thinkers=0)
    for number in range(10):
        simulation.run(1)
        device.soul.remember(f"User: 第{number}天。" + "我今天在公园里散步了很久。" * 100, tier="episodic")
    companion = learner(device, lambda prompt: answer(), context_tokens=2048)
    simulation.live(3600)
    assert [remark["text"][:3] for each in lessons(companion) for remark in each["remarks"]] == [
        f"第{number}天" for number in range(6, 10)
    ]
    assert max(map(input_tokens_of, companion.model.prompts)) <= Room(2048).input
