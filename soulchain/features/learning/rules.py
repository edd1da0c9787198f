"""Learning without a model, in English and German. A sentence counts only if it begins in one of a few sure ways."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from soulchain.features.learning.api import BeliefClaim, BeliefKind
from soulchain.features.learning.places import is_a_place
from soulchain.features.learning.sentences import Sentence
from soulchain.features.memory.speech import Act, is_bound_to_its_day
from soulchain.features.memory.statements import without_padding

_PIECES = {
    "<I am>": "(?:i am|i'm|ich bin)",
    "<now>": "(?:(?:now|just|still|currently|actually|finally|also|really|jetzt|nun|inzwischen|gerade|sehr|so) )?",
    "<Name>": r"(?-i:[^\W\d_a-zäöüß][\w-]+)",
    # People tell a coding agent that they "live in Emacs", and have "moved to Postgres".
    "<Place>": r"(?!(?:python|rust|go|java|kotlin|swift|typescript|react|vue|node|postgres\w*|\w*sql\w*|redis|docker"
    r"|kubernetes|aws|azure|git\w*|linux|ubuntu|debian|windows|mac\w?s?|android|ios|firefox|chrome|(?:neo)?vim|emacs"
    r"|vs ?code|cursor|slack|notion|jira|signal)\b)(?-i:[^\W\d_a-zäöüß][\w-]+)\b(?! v?\d+\.\d|\.\w)",
    "<kin>": "(?:sister|brother|mother|father|mum|mom|dad|wife|husband|partner|girlfriend|boyfriend|son|daughter|aunt"
    "|uncle|cousin|grand\\w+|(?:best )?friend|boss|colleague|neighbou?r|dog|cat|schwester|bruder|mutter|vater|frau"
    "|mann|partnerin|freundin|freund|sohn|tochter|tante|onkel|oma|opa|chefin|chef|kollegin|kollege|hund|katze)",
    "<thing>": r"(?!(?:it|that|this|these|those|you|your|how|what|the|to|when|him|her|them|my|a|es|das|dich|dein\w*"
    r"|die|den|wie|nicht|kein\w*|mein\w*|ihn|sie)\b)(?P<topic>[\w-]+(?: [\w-]+){0,2})[.!]*$",
}
_NEGATION = re.compile(
    r"(?i)\b(?:(?:don['’]t|do not) like|hate|dislike|(?P<not>don['’]t|do not|no longer|not|nicht(?: mehr)?|keine?)) "
)
_AFTER_A_NEGATION = re.compile(r"(?i) (?:any ?more|after all|now|mehr)\b")
_NOT_THE_ONE_VALUE = re.compile(
    r"(?i)\b(?:(?:in|im jahr) (?:19|20)\d\d|when|years ago|as a (?:child|kid|student)|als (?:kind|ich)|vor \w+ jahren"
    r"|also|too|sometimes|at (?:work|heart|weekends)|on \w+days|auch|manchmal|\w+tags)\b"
)
_KIN = re.compile(
    rf"(?i)(?:my|our|meine?|unsere?) (?:\w+ )??({_PIECES['<kin>']}s?|eltern|parents)\b(?!.* (?:and i|und ich) )"
)
_BRINGS_A_TEXT = re.compile(
    r"(?i)(?:(?:can|could|would) you (?:please )?)?(?:(?:re)?write|draft|proofread|translate|summari[sz]e|edit"
    r"|improve|pretend|imagine|act as|here(?: is|['’]s)|dear|schreibe?|übersetze?|korrigiere?|stell dir|hier ist"
    r"|sehr geehrter?)\b"
)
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
        "(?:i|we)(?:'ve| have)? <now>(?:live in|(?P<move>moved (?:back )?to)) <Place>",
        "(?:ich (?:wohne|lebe)|wir (?:wohnen|leben)) <now>(?:wieder )?in <Place>",
        "(?:ich bin|wir sind) <now>nach <Place>.* (?:um|zurück)?gezogen",
    ),
    _rule(
        "fact", "home",
        "(?:my|meine?) (?P<relation><kin>),? (?P<about><Name>),? <now>"
        "(?:lives in|(?P<move>(?:has )?moved to)|(?:wohnt|lebt) <now>in) <Place>",
    ),
    _rule("fact", "employer", "i <now>work (?:at|for) (?:the )?<Name>", "ich arbeite <now>bei <Name>"),
    _rule("fact", "occupation", "i <now>work as an? ", "ich arbeite <now>als "),
    _rule("fact", "name", "(?:my name is|ich heiße|mein name ist) <Name>"),
    _rule("fact", "birthday", r"(?:my birthday is|mein geburtstag ist) (?:\w+ ){0,3}\d\d?(?!\d)"),
    _rule("fact", "birthday", r"ich habe am \d.*geburtstag"),
    _rule("fact", "age", r"<I am> <now>\d\d? (?:years old|jahre alt)"),
    _rule("fact", "diet", "<I am> <now>(?:an? )?(?:vegetari|vegan|pescatari)"),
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
    """Up to where a pasted or dictated text may begin, whose "I" is someone else."""
    for sentence in takewhile(lambda each: not _BRINGS_A_TEXT.match(without_padding(each.text)), sentences):
        if sentence.act is Act.STATEMENT and sentence.is_meant:
            yield from filter(None, map(plain_claim, sentence.parts))


def plain_claim(text: str) -> BeliefClaim | None:
    """One that denies something has no topic, since "I don't live in Paris" says nothing against Bonn."""
    if (claim := _matching(denied_by(text))) and claim.kind != "feeling":
        return BeliefClaim(text)
    return _matching(text)


def denied_by(text: str) -> str:
    """Gives "I live in Paris" for "I don't live in Paris any more". Empty unless a rule's own words are denied."""
    said = _without_opener(text)
    if not (negation := _NEGATION.search(said)):
        return ""
    verb = "" if negation["not"] else "love "
    affirmed = said[: negation.start()] + verb + _AFTER_A_NEGATION.sub("", said[negation.end() :])
    found = next(filter(None, (rule.pattern.match(affirmed) for rule in _RULES)), None)
    return affirmed if found and negation.start() <= found.end() and "about" not in found.groupdict() else ""


def kin_of(text: str) -> str:
    """Gives "sister" if its subject is "my sister", and not the speaker too."""
    return found[1] if (found := _KIN.match(_without_opener(text))) else ""


def _matching(text: str) -> BeliefClaim | None:
    said = _without_opener(text)
    for pattern, kind, topic in _RULES:
        if found := pattern.match(said):
            named = found.groupdict("")
            if topic in ("employer", "occupation", "vehicle") and is_bound_to_its_day(said):
                return None  # "I work at Leeds today" is no new employer
            if topic and _NOT_THE_ONE_VALUE.search(said):
                topic = ""  # "I moved to Berlin in 1999" and "I also work at Lidl" end nothing
            if named.get("move") and not is_a_place(said[found.end("move") :].lstrip()):
                topic = ""  # nor does "I moved to Zig"
            about, relation = named.get("about", ""), named.get("relation", "")
            return BeliefClaim(text, kind, about, relation, named.get("topic", topic))
    return None


def _without_opener(text: str) -> str:
    said = without_padding(text)
    return said[opener.end() :] if (opener := _OPENER.match(said)) else said
