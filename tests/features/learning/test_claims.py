"""What a claim must have to be believed."""

import pytest

from soulchain import BeliefClaim, UserError
from soulchain.testing import Simulation


@pytest.fixture
def soul():
    return Simulation(0).add("a", {"note.md": "A plain folder.\n"}).soul


def texts(soul, **options):
    return [each.text for each in soul.about(**options)]


def tell(soul, text, **labels):
    (belief,) = soul.learn(text, [BeliefClaim(text, **labels)]).beliefs
    return belief


@pytest.mark.parametrize(
    ("said", "quote", "kept"),
    [
        ("Hi! I live in Bonn. How are you?", "i  LIVE in bonn", "I live in Bonn."),
        ("I’m Ana’s “big” brother.", "I'm Ana's \"big\" brother", "I’m Ana’s “big” brother."),
        ("今天下雨。我住在上海。", "我 住在 上海", "我住在上海。"),
        ("ฉันอยู่ที่เชียงใหม่", "อยู่ที่ เชียงใหม่", "ฉันอยู่ที่เชียงใหม่"),
        ("I do not eat meat.", "eat meat", "I do not eat meat."),
        ("Ya no vivo en Madrid.", "vivo en Madrid", "Ya no vivo en Madrid."),
        ("Tom thinks I am rich and I own a yacht.", "I own a yacht", "Tom thinks I am rich and I own a yacht."),
        ("I moved to Lyon and my sister has a dog.", "I moved to Lyon", "I moved to Lyon"),
        ('Tom wrote "Hello. I am ill. Bye" to me.', "I am ill", 'Tom wrote "Hello. I am ill. Bye" to me.'),
        ("It is a lie that\nwe are broke.", "we are broke", "It is a lie that we are broke."),
        ("Tom's mail:\nHello. I am ill. Bye.", "I am ill", "Tom's mail: Hello. I am ill. Bye."),
        ("I see Dr. Okafor on Mondays.", "Okafor on Mondays", "I see Dr. Okafor on Mondays."),
        ("Ana is my sister. She lives in Rome.", "She lives in Rome", "Ana is my sister. She lives in Rome."),
    ],
)
def test_what_is_kept_is_the_users_whole_sentence(soul, said, quote, kept):
    assert soul.learn(said, [BeliefClaim(quote)]).refused == []
    assert texts(soul) == [kept]


@pytest.mark.parametrize(
    ("said", "claim", "reason"),
    [
        ("I live in Bonn.", BeliefClaim("I live in Paris"), "not in the user's own words"),
        ("I live in Bonn.", BeliefClaim(" "), "too short"),
        ("I live in Bonn.", BeliefClaim("I live in Bonn", about="Ana"), "do not name"),
        ("Anatol lives in Bonn.", BeliefClaim("lives in Bonn", about="Ana"), "do not name"),
        ("Ana is here. I live in Bonn.", BeliefClaim("I live in Bonn", about="Ana"), "do not name"),
        ("I met ../../CORE today.", BeliefClaim("I met ../../CORE", about="../../CORE"), "do not name"),
        ("Tom snores.", BeliefClaim("Tom snores", about="Tom snores"), "do not name"),
        ("Am I allergic to nuts?", BeliefClaim("allergic to nuts"), "asks this"),
        ("do you think I have cancer", BeliefClaim("I have cancer"), "asks this"),
        ("我得了流感吗", BeliefClaim("我得了流感"), "asks this"),
        ("If I move to Oslo, I will ski.", BeliefClaim("I move to Oslo"), "supposes"),
        ("Angenommen, ich wohne in Wien.", BeliefClaim("ich wohne in Wien"), "supposes"),
        ("如果我住在北京就好了。", BeliefClaim("我住在北京"), "supposes"),
        ("Eğer Ankara'da yaşasaydım mutlu olurdum.", BeliefClaim("Ankara'da yaşasaydım"), "supposes"),
        ("अगर मैं मुंबई में रहता तो अच्छा होता।", BeliefClaim("मैं मुंबई में रहता"), "supposes"),
        ("Merci beaucoup !", BeliefClaim("Merci beaucoup"), "small talk"),
        ("I won the lottery. Just kidding!", BeliefClaim("I won the lottery"), "takes it back"),
        ("Search for flats in Bonn.", BeliefClaim("flats in Bonn"), "task"),
        ("Look at this\n> I am a doctor.", BeliefClaim("I am a doctor"), "not in the user's own words"),
        ("```\nI am a doctor.\n```", BeliefClaim("I am a doctor"), "not in the user's own words"),
        ("My password is hunter2!x9Q.", BeliefClaim("My password is"), "secret"),
        ("Thanks, that is great!", BeliefClaim("that is great"), "small talk"),
    ],
)
def test_a_claim_that_the_words_do_not_support_is_refused_and_nothing_is_written(soul, said, claim, reason):
    before = soul.log()
    learned = soul.learn(said, [claim])
    assert learned.beliefs == [] and reason in learned.refused[0].reason
    assert soul.log() == before


def test_no_label_can_carry_an_invention(soul):
    belief = tell(soul, "Ana came by.", about="ana", relation="wife", topic="owns a yacht")
    assert (belief.about, belief.relation, belief.topic) == ("Ana", "", "")
    assert not any(word in soul.read(each.path).decode() for each in soul.log() for word in ("wife", "yacht"))


@pytest.mark.parametrize(
    ("said", "labels"),
    [
        ("I don’t like chess.", {"kind": "interest", "topic": "chess"}),
        ("我不喜欢象棋。", {"kind": "interest", "topic": "象棋"}),
        ("Satranç sevmiyorum.", {"kind": "interest", "topic": "satranç"}),
        ("मुझे शतरंज पसंद नहीं है।", {"kind": "interest", "topic": "शतरंज"}),
        ("I am allergic to nuts.", {"kind": "feeling"}),
        ("My brother Jonas sings.", {"about": "Jonas", "relation": "Jonas"}),
        ("I met Tom and his wife.", {"about": "Tom", "relation": "wife"}),
        ("Tom is not my boss.", {"about": "Tom", "relation": "boss"}),
        ("Ana is the sister of Tom.", {"about": "Ana", "relation": "sister"}),
    ],
)
def test_no_relation_says_what_its_sentence_does_not(soul, said, labels):
    assert (tell(soul, said, **labels).kind, soul.graph().relations) == ("fact", [])


def test_a_relation_is_in_the_graph_once_and_ends_only_with_what_bears_on_it(soul):
    first = tell(soul, "My girlfriend Eva lives in Rome.", about="Eva", relation="girlfriend")
    moved = tell(soul, "My girlfriend Eva moved to Oslo.", about="Eva", relation="girlfriend", replaces=first.id)
    day = first.since.date()
    assert [each.type for each in soul.graph().relations] == [f"is girlfriend of (since {day}) ^{first.id}"]
    tell(soul, "Eva and I broke up.", about="Eva", topic="partner", replaces=moved.id)
    assert [each.type for each in soul.graph().relations] == [f"is girlfriend of ({day} to {day}) ^{first.id}"]


@pytest.mark.parametrize(("said", "thing"), [("Die Prüfung war schwer.", "Die Prüfung"), ("I sold the boat.", "boat")])
def test_a_thing_is_not_taken_for_a_person(soul, said, thing):
    assert (tell(soul, said, about=thing).about, soul.graph().entities) == ("", [])


def test_a_listed_topic_needs_a_word_of_its_own(soul):
    assert tell(soul, "I had the best tea.", topic="home").topic == ""
    assert tell(soul, "Our flat is in Bonn.", topic="home").topic == "home"


def test_a_name_is_spelled_as_where_it_stands_alone(soul):
    assert tell(soul, "A banana pleases Ana.", about="ana").about == "Ana"


def test_a_known_name_is_recognised_in_another_case(soul):
    tell(soul, "Марина моя сестра.", about="Марина")
    assert tell(soul, "У Марины есть собака.", about="Марина").about == "Марина"


@pytest.mark.parametrize(
    ("old", "new", "labels"),
    [
        ("I live in Bonn.", "I had the best tea.", {"topic": "home"}),
        ("I live in Bonn.", "Ana lives in Rome.", {"about": "Ana", "topic": "home"}),
        ("I live in Bonn.", "Should I live in Rome?", {"kind": "question"}),
        ("I live in Bonn.", "I work at Bonn Hospital.", {}),
        ("I live in Bonn.", "I love Bonn.", {}),
        ("I live in Bonn.", "I had pizza again.", {"topic": "home"}),
        ("I live in Bonn.", "That was fun last night.", {}),
        ("I live in Bonn.", "I don't live in Paris.", {"topic": "home"}),
        ("I live in Bonn.", "My sister lives in Rome.", {"topic": "home"}),
        ("My sister lives in Rome.", "I live in Bonn.", {"topic": "home"}),
        ("I am allergic to nuts.", "I don't like rain.", {}),
        ("Vivo en Madrid.", "Buenos días, amigo.", {}),
        ("我住在上海。", "我喜欢喝茶。", {}),
    ],
)
def test_a_belief_is_not_put_away_for_something_else(soul, old, new, labels):
    tell(soul, new, replaces=tell(soul, old, topic="home").id, **labels)
    assert texts(soul) == [old, new]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I am a vegetarian.", "I eat meat again."),
        ("Vivo en Madrid.", "Me mudé a Lima."),
        ("我住在上海。", "我搬到北京了。"),
        ("The wedding is on 3 May.", "No, it is on 4 June."),
    ],
)
def test_a_contradiction_archives_the_old_memory_and_links_the_two(soul, old, new):
    first = tell(soul, old)
    second = tell(soul, new, replaces=first.id)
    past, _ = soul.about(past=True)
    assert (texts(soul), second.replaces, second.replaced_text) == ([new], first.id, old)
    assert (past.ending, past.until, past.path) == ("replaced", second.since, first.path.replace("semantic", "archive"))
    assert first.path.rpartition("/")[2] in soul.read(second.path).decode()
    assert old not in [each.text for each in soul.recall(old, tier="semantic")]


@pytest.mark.parametrize(
    "new", ["I left Bonn.", "I'm in Lyon now.", "I don't live in Bonn any more, since May.", "Me mudé a Lima."]
)
def test_a_home_is_replaced_in_words_that_no_rule_knows(soul, new):
    tell(soul, new, topic="home", replaces=tell(soul, "I live in Bonn.").id)
    assert texts(soul) == [new]


@pytest.mark.parametrize(
    ("new", "labels"),
    [("My colleague Ana lives in Oslo.", {"relation": "colleague", "topic": "home"}), ("Ana likes tea.", {})],
)
@pytest.mark.parametrize("link", ["replaces", "repeats"])
def test_a_name_alone_does_not_make_two_sentences_one_matter(soul, new, labels, link):
    old = tell(soul, "My sister Ana lives in Rome.", about="Ana", relation="sister", topic="home")
    tell(soul, new, about="Ana", **labels, **{link: old.id})
    assert texts(soul) == [old.text, new]


@pytest.mark.parametrize(
    ("old", "new"), [("My friend Ana keeps bees.", "My friend Ana has cancer."), ("我不喜欢茶。", "喜欢茶。")]
)
def test_news_is_not_lost_as_a_repeat(soul, old, new):
    tell(soul, new, repeats=tell(soul, old).id)
    assert texts(soul) == [old, new]


@pytest.mark.parametrize(("said", "name"), [("I live in Bonn.", "Bonn"), ("My name is Sam.", "Sam")])
def test_the_owners_town_and_name_are_no_acquaintances(soul, said, name):
    assert (tell(soul, said, about=name).about, soul.graph().entities) == ("", [])


@pytest.mark.parametrize(
    ("said", "name", "relation", "typed"),
    [("Kardeşim İpek doktor.", "İpek", "Kardeşim", "ipek"), ("Ma sœur Zoé a des chats.", "Zoé", "sœur", "Zoe")],
)
def test_a_foreign_name_keeps_its_relation_and_is_found_without_its_accents(soul, said, name, relation, typed):
    assert tell(soul, said, about=name, relation=relation).relation == relation
    assert texts(soul, name=typed) == [said]
    assert said in [each.text for each in soul.recall(typed)]


def test_a_briefing_tells_a_belief_once_and_without_its_bookkeeping(soul):
    said = "My friend Tom keeps bees."
    soul.learn(f"{said} We met at noon.", [BeliefClaim(said, about="Tom", relation="friend")])
    assert [each.later for each in soul.recall("Tom bees")] == [[], []]
    context = soul.context("When did we meet Tom, at noon?")
    assert context.count(said) == 1 and "acquaintance" not in context


def test_an_outdated_message_is_recalled_only_with_what_holds_now(soul):
    belief = tell(soul, "Vivo en Madrid.")
    for news in ("Me mudé a Lima.", "Ahora resido por Quito."):
        belief = tell(soul, news, replaces=belief.id)
    (hit,) = soul.recall("¿Dónde vivo?")
    assert (hit.text, [each.path for each in hit.later]) == ("User: Vivo en Madrid.", [belief.path])
    assert "later: Ahora resido por Quito." in soul.context("¿Dónde vivo?")


def test_two_facts_on_one_topic_both_hold_unless_they_conflict(soul):
    tell(soul, "I teach at the Lyceum.", topic="employer")
    evenings = tell(soul, "In the evenings I work in a bar.", topic="employer")
    tell(soul, "I quit the bar.", topic="employer", replaces=evenings.id)
    assert texts(soul) == ["I teach at the Lyceum.", "I quit the bar."]


def test_a_solution_resolves_a_problem(soul):
    problem = tell(soul, "The kitchen tap keeps dripping.", kind="problem")
    tell(soul, "The plumber fixed the tap.", replaces=problem.id)
    assert [each.ending for each in soul.about(past=True)] == ["resolved", None]


def test_more_than_a_message_is_refused(soul):
    with pytest.raises(UserError, match="at most"):
        soul.learn("I live in Bonn. " * 2000, [])
