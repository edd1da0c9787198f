"""How much an exchange matters. What the user states scores at least `KEPT_FROM`, and the scale above ranks it."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from soulchain.base.provenance import without_citations
from soulchain.features.memory import speech, timers
from soulchain.features.memory.dates import MONTHS, WEEKDAYS
from soulchain.features.memory.feeling import Feeling
from soulchain.features.memory.index import Index
from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.search import Filter, search
from soulchain.features.memory.speech import Act
from soulchain.features.memory.statements import StatementReader
from soulchain.features.memory.words import words
from soulchain_crdt.seed.reading import Entry, read_seed

KEPT_FROM = 0.5
NEW_TERMS_FOR_HALF = 4
REPLY_TERMS_MIN = 4
STRONG_FEELING = 0.6
EPISODES_COMPARED = 20
TERMS_LOOKED_UP_MAX = 50
COMMON_SHARE = 0.01  # a word in this share of all lines counts half
WEIGHT_FOR_HALF = 3.5
WEIGHT_SPREAD = 1.5

_GOAL_BLOCKS = ("KERN", "INTERESTS", "OPEN", "GROWTH", "DREAMS")
_ASSENT = re.compile(r"(?i)\W*(?:yes|yeah|yep|no|nope|go ahead|ja|nein|genau)\b")
_NAME = re.compile(r"(?<=\w )[A-Z][A-Za-z]+")  # one after a comma is mostly the listener's
_DID = """went|got|had|took|made|saw|met|been|found|bought|ate|came|left|lost|won|ran|sold|spent|wrote|built|drove|flew
|gave|grew|broke|fell|became|taught|brought|caught|kept|paid|sent|slept|woke|done|gone|seen|taken"""
# What the speaker did, is doing or is about to do. In a chat, the "I" is often left out.
_DEED = re.compile(
    rf"""\b(?:i|we)(?:['’]ve|[ ](?:have|just|\w+ly|also|even|once|never|first)){{0,3}}
      [ ](?:\w+ed|was|were|did|began|read|{_DID})\b
    | ^(?:(?:just|recently|finally)[ ])?(?:started|finished|tried|{_DID})\b
    | \b(?:i['’]?m|i[ ]am|we['’]re|we[ ]are)(?:[ ](?:\w+ly|just|also|still))?
      [ ](?:gonna|(?!doing|feeling|hoping|looking|thinking|wondering)\w+ing)\b
    | \b(?:(?:ich|wir)[ ](?:(?:war|ging|kam|fuhr|flog)(?:en)?|hatten?|\w+[ ]gerade)
      |(?:habe?|haben|bin|sind)(?:[ ]\w+){{0,8}}[ ]\w*ge\w+(?:t|en))\b""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_TRAIT = re.compile(
    r"""\b(?:i(?:['’]m|[ ]am|[ ]was)[ ](?:an?|from|into|\d+)
    | (?:i|we)(?:[ ](?:\w+ly|also|do))?
      [ ](?:like|love|enjoy|prefer|hate|play|live|work|study|own|used[ ]to|want[ ]to|have[ ](?:an?|two|three))
    | i[ ](?:don['’]t|do[ ]not|can['’]t)[ ](?:like|eat|drink|have|stand)
    | i[ ](?:usually|often|always|sometimes|mostly|go|teach|drive|eat|read|run|watch|listen|speak|grew)
    | called|named|namens
    | (?:my|meine?)(?:[ ]\w+){1,3}[ ](?:is|are|was|has|ist|sind|war|hat|heißt)
    | (?:ich|wir)[ ](?:bin|mag|mögen
      |(?:lieb|hass|spiel|wohn|leb|arbeit|studier|möcht|geh|unterricht|fahr|ess|trink|les|lauf|hör|sprech)en?
      |haben?[ ](?:k?ein\w*|zwei)))\b""",
    re.IGNORECASE | re.VERBOSE,
)
# Doubt, and words that stand where a fact would have a name.
_HEDGE = re.compile(
    r"""\b(?:i[ ](?:think|guess|suppose|mean|see|agree|bet|hope|wonder|will)|i['’]ll|let[ ]me|let['’]s|maybe|probably
    |perhaps|not[ ]sure|don['’]t[ ]know|would|might|could|if|glaube|denke|vielleicht|wohl|würde|könnte|falls
    |(?:some|any|every)(?:thing|one)|things?|stuff|people|(?:kind|sort)[ ]of
    |irgend\w+|etwas|alles|jemand|dinge?|sachen?|zeug|leute)\b""",
    re.IGNORECASE | re.VERBOSE,
)
# What stays true of a person, by subject: kin, health, work and home, turns of life, tastes and plans.
_LASTING = [
    frozenset(words(each))
    for each in (
        """mom mum mother dad father parents sister brother son daughter kids children wife husband partner
        boyfriend girlfriend grandma grandmother grandpa grandfather aunt uncle cousin family friend friends baby
        dog cat mama mutter papa vater eltern schwester bruder sohn tochter kinder frau mann freund freundin oma
        opa familie hund katze""",
        """allergic allergy cancer diabetes asthma diagnosed surgery hospital pregnant medication pills therapy
        injured vegan vegetarian allergisch allergie krebs diagnose operation krankenhaus schwanger medikamente
        tabletten therapie""",
        """name live lived living born grew job work working worked career study studying studied student major
        university college school hometown birthday heiße wohne lebe geboren arbeite beruf studiere studium schule
        geburtstag""",
        """moved moving married wedding engaged divorced died graduated hired fired quit retired started joined
        bought adopted won umgezogen geheiratet hochzeit verlobt geschieden gestorben getrennt gekündigt angefangen
        gekauft""",
        """favorite favourite love loved enjoy prefer hate hobby hobbies fan passion usually often always never
        liebe mag hasse lieber liebsten gern gerne meistens oft immer nie""",
        "plan planning plans goal dream want hoping going plane ziel traum möchte vorhaben",
    )
]
_KIN = _LASTING[0]
_CALENDAR = "|".join([*" ".join(WEEKDAYS).split(), *(name for each in MONTHS for name in each.split()[:2])])
_WHEN = re.compile(
    rf"""\d|\b(?:yesterday|today|tonight|tomorrow|ago|last|next|recently|since|years?|months?|weeks?|weekend
    |this[ ](?:morning|afternoon|evening)|every[ ](?:day|morning|night)|when[ ]i[ ]was|as[ ]a[ ](?:kid|child)|childhood
    |gestern|heute|letzte[nrs]?|nächste[nrs]?|seit|neulich|jahren?|monaten?|wochen?|wochenende
    |jeden[ ](?:tag|morgen|abend)|als[ ]kind|kindheit
    |(?!may\b)(?:{_CALENDAR})s?|spring|summer|autumn|winter|frühling|sommer|herbst)\b""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Judgement:
    significance: float
    novelty: float
    goals: float
    has_news_in_reply: bool


def judge(indexer: Indexer, folder: str, seed: str, user: str, agent: str, feeling: Feeling) -> Judgement:
    """Whether it is a repeat is not judged here."""
    reader = StatementReader(indexer.analyzer(folder))
    is_long = len(user) > speech.LETTERS_READ_MAX
    user, agent = user[: speech.LETTERS_READ_MAX], agent[: speech.LETTERS_READ_MAX]
    said, replied = reader.terms(user), reader.terms(agent)
    new_terms, new_in_reply = len(said | replied), len(replied - said)
    for found in search(indexer.index, f"{user} {agent}", EPISODES_COMPARED, Filter(tier="episodic", folder=folder)):
        known = reader.terms("\n".join(indexer.lines_of(found.note))[: 2 * speech.LETTERS_READ_MAX])
        new_terms = min(new_terms, len((said | replied) - known))
        new_in_reply = min(new_in_reply, len(replied - said - known))
    blocks = read_seed(without_citations(seed)).blocks
    aims = reader.terms(" ".join(_texts(each for name in _GOAL_BLOCKS for each in blocks.get(name, ()))))
    acts = speech.acts(timers.without_stamps(user))
    stated = [sentence for sentence, act in acts if act is Act.STATEMENT]
    is_asking = any(act is Act.QUESTION for _, act in acts)
    emotion, has_news = max(abs(feeling.valence), feeling.arousal), new_in_reply >= REPLY_TERMS_MIN

    if timers.is_timers(user, agent):
        is_kept, stated = not timers.is_idle(agent) and new_in_reply > 0, []
    elif is_long or any(act in (Act.STATEMENT, Act.REQUEST) for _, act in acts):
        is_kept = True
    elif is_asking:
        is_felt = emotion >= STRONG_FEELING and speech.names_its_speaker(user)
        is_kept = new_terms > 0 and (is_felt or bool(said & aims))
    else:
        is_kept = has_news and bool(_ASSENT.match(user))  # the reply tells what was agreed to

    novelty = new_terms / (new_terms + NEW_TERMS_FOR_HALF)
    goals = 1 - 0.5 ** (len((said | replied) & aims) + any(map(speech.names_its_speaker, stated)))
    weight = _weight(indexer.index, reader, stated) + 1.2 * novelty + emotion / 4 + min(len(said & aims), 2) / 2
    share = 1 / (1 + math.exp((WEIGHT_FOR_HALF - weight + 0.4 * is_asking) / WEIGHT_SPREAD))
    significance = KEPT_FROM + (1 - KEPT_FROM) * share if is_kept else min(KEPT_FROM * share, KEPT_FROM - 0.01)
    return Judgement(round(significance, 3), round(novelty, 2), round(goals, 2), has_news)


def _weight(index: Index, reader: StatementReader, stated: list[str]) -> float:
    """How much the statements tell, above all of the user's own life. Each sign counts less the more there is of it."""
    told = [each for each in stated if speech.names_its_speaker(each) or not speech.is_to_the_listener(each)]
    text, own = "\n".join(told), "\n".join(filter(speech.names_its_speaker, told))
    found, terms = set(words(text)), reader.terms(text)
    signs = (
        (0.15, len(terms)),
        (0.7, sum(_rarity(index, term) for term in sorted(terms)[:TERMS_LOOKED_UP_MAX])),
        (0.5, len(_TRAIT.findall(text))),
        (0.45, len(reader.terms(own))),
        (0.6, sum(not found.isdisjoint(subject) for subject in _LASTING)),
        (0.43, not found.isdisjoint(_KIN)),
        (0.7, min(len(set(_NAME.findall(text))), 3)),
        (1.0, bool(_WHEN.search(text))),
        (0.35, len(_DEED.findall(text))),
        (-0.45, len(_HEDGE.findall(text))),
    )
    return sum(worth * math.log1p(count) for worth, count in signs)


def _rarity(index: Index, term: str) -> float:
    """By its share of the lines and not their number, so that scores do not sink as the soul grows."""
    return 1 / (1 + len(index.slots_of(term)) / (index.size + 1) / COMMON_SHARE)


def _texts(entries: Iterable[Entry]) -> Iterator[str]:
    for each in entries:
        yield each.value
        yield from _texts(each.entries)
