"""Learning without a model, in English and German. A sentence counts only if it begins in one of a few sure ways."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from soulchain.features.learning.api import BeliefClaim, BeliefKind
from soulchain.features.learning.sentences import Sentence
from soulchain.features.memory.speech import Act, is_bound_to_its_day
from soulchain.features.memory.statements import without_padding

_PIECES = {
    "<I am>": "(?:i am|i'm|ich bin)",
    "<now>": "(?:(?:now|just|still|currently|actually|finally|also|really|jetzt|nun|inzwischen|gerade|sehr|so) )?",
    "<Name>": r"(?-i:[^\W\d_a-zäöüß][\w-]+)",
    "<kin>": "(?:sister|brother|mother|father|mum|mom|dad|wife|husband|partner|girlfriend|boyfriend|son|daughter|aunt"
    "|uncle|cousin|grand\\w+|(?:best )?friend|boss|colleague|neighbou?r|dog|cat|schwester|bruder|mutter|vater|frau"
    "|mann|partnerin|freundin|freund|sohn|tochter|tante|onkel|oma|opa|chefin|chef|kollegin|kollege|hund|katze)",
    "<thing>": r"(?!(?:it|that|this|these|those|you|your|how|what|the|to|when|him|her|them|my|a|es|das|dich|dein\w*"
    r"|die|den|wie|nicht|kein\w*|mein\w*|ihn|sie)\b)(?P<topic>[\w-]+(?: [\w-]+){0,2})[.!]*$",
}
_OPENER = re.compile(r"(?i)(?:no|nein|actually|correction|korrektur|guess what)[,:!] ")


class _Rule(NamedTuple):
    pattern: re.Pattern[str]
    kind: BeliefKind
    topic: str
    """A fact with a topic has one value at a time."""


def _rule(kind: BeliefKind, topic: str, *beginnings: str) -> _Rule:
    source = re.sub(r"<[\w ]+>", lambda found: _PIECES.get(found[0], found[0]), "|".join(beginnings))
    return _Rule(re.compile(source.replace("'", "['’]"), re.IGNORECASE), kind, topic)


_RULES = [
    _rule(
        "fact", "home",
        "(?:i|we)(?:'ve| have)? <now>(?:(?:no longer |don't |do not )?live in|moved (?:back )?to) <Name>",
        "(?:ich (?:wohne|lebe)|wir (?:wohnen|leben)) <now>(?:wieder |nicht mehr )?in <Name>",
        "(?:ich bin|wir sind) <now>nach <Name>.* (?:um|zurück)?gezogen",
    ),
    _rule(
        "fact", "employer",
        "i <now>(?:no longer )?work (?:at|for) (?:the )?<Name>", "ich arbeite <now>(?:nicht mehr )?bei <Name>",
    ),
    _rule("fact", "occupation", "i <now>work as an? ", "ich arbeite <now>als "),
    _rule("fact", "name", "(?:my name is|ich heiße|mein name ist) <Name>"),
    _rule("fact", "birthday", r"(?:my birthday is|mein geburtstag ist|ich habe am (?=.*geburtstag)).*\d"),
    _rule("fact", "age", r"<I am> <now>\d\d? (?:years old|jahre alt)"),
    _rule("fact", "diet", "<I am> <now>(?:no longer |not |keine? )?(?:an? )?(?:vegetari|vegan|pescatari)"),
    _rule("fact", "vehicle", "(?:i <now>drive an?|ich fahre <now>einen) (?:\\w+ )?<Name>"),
    _rule("fact", "", r"my (?P<topic>favou?rite \w+) is "),
    _rule("fact", "", r"meine? (?P<topic>lieblings\w+) ist "),
    _rule("fact", "", "<I am> <now>(?:allergic to|allergisch gegen) ", "i was born in ", "i grew up in "),
    _rule("fact", "", "(?:my|meine?) (?P<relation><kin>)(?:'s name is| is called| heißt|,)? (?P<about><Name>)"),
    _rule("interest", "", "(?:i <now>(?:love|enjoy)|i'm <now>(?:into|interested in)|my hobby is"
          "|ich (?:liebe|interessiere mich für)|mein hobby ist) <thing>"),
    _rule(
        "feeling", "",
        "(?:<I am>|i feel|i'm feeling|ich fühle mich) <now>(?:sad|lonely|anxious|worried|scared|stressed|exhausted"
        "|proud|angry|depressed|traurig|einsam|besorgt|gestresst|erschöpft|stolz|wütend)\\b",
    ),
]  # fmt: skip


def plain_claims(sentences: list[Sentence]) -> Iterator[BeliefClaim]:
    for sentence in sentences:
        if sentence.act is Act.STATEMENT and sentence.is_meant:
            yield from filter(None, map(plain_claim, sentence.parts))


def plain_claim(text: str) -> BeliefClaim | None:
    said = without_padding(text)
    said = said[opener.end() :] if (opener := _OPENER.match(said)) else said
    for pattern, kind, topic in _RULES:
        if found := pattern.match(said):
            named = found.groupdict("")
            # "I work at Leeds today" is no new employer.
            is_passing = topic in ("employer", "occupation", "vehicle") and is_bound_to_its_day(said)
            claim = BeliefClaim(
                text, kind, named.get("about", ""), named.get("relation", ""), named.get("topic", topic)
            )
            return None if is_passing else claim
    return None
