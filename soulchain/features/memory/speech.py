"""What a sentence of the user's does: it chats, asks, requests or states. In doubt it states, and so is kept."""

import re
from enum import Enum, auto

from soulchain.features.memory.passages import sentences
from soulchain.features.memory.statements import is_filler, without_padding
from soulchain.features.memory.words import words

LETTERS_READ_MAX = 8000  # a longer message is a pasted text, and is not taken apart
QUESTION_WORDS_MAX = 25  # a longer one describes a situation


class Act(Enum):
    SMALL_TALK = auto()
    QUESTION = auto()
    REQUEST = auto()
    """For one task, now."""
    STATEMENT = auto()
    """A fact, a correction or a standing instruction."""


def _any_of(choices: str) -> re.Pattern[str]:
    """Whole words or phrases. A line break in `choices` stands before a bar."""
    source = re.sub(r"\n *", "", choices).replace("'", "['’]")
    return re.compile(rf"\b(?=\w)(?:{source})\b", re.IGNORECASE)


_SPEAKER = re.compile(r"\b(?:i|my|we|our|ich|mein\w*|wir|unser\w*|я|мо[йяи]|меня|мы)\b|[我私]", re.IGNORECASE)
_LISTENER = re.compile(r"\b(?:you|your|du|dir|dich|dein\w*|ты|тебе|тебя)\b|你", re.IGNORECASE)
_SOMEONE = _any_of("he|she|it|they|him|her|his|them|their|that|this|er|sie|es|ihn|ihm|ihr|sein|seine|ihre|das ist")
_STANDING = _any_of(
    r"""always|never|every|each|whenever|from now on|in (?:the )?future|going forward|by default|any ?more|stop
    |don'?t|do not|call me|remember|remind|keep in mind|immer|nie|niemals|stets|jede[nrs]?
    |ab (?:jetzt|sofort|heute|morgen)|künftig|zukünftig|in zukunft|nicht mehr|aufhören|nenn|nenne|nennen|duzen
    |siezen|merk|merke|merken|erinner\w*"""
)
_CHANGE = _any_of(
    r"""no(?=, )|no longer|now|actually|instead|any ?more|rather|wrong|correction|mistake|meant|moved?|moving|left
    |quit|stopped|started|changed?|switch\w*|broke|sold|cancel\w*|postponed|rescheduled|died|passed|forget
    |these days|gave up|ended|scratch|used to|nur noch|früher|nein|nicht mehr|jetzt|nun|eigentlich|statt\w*
    |lieber|falsch|korrektur|inzwischen|mittlerweile|\w*gezogen|gekündigt|aufgehört|geändert
    |gewechselt|getrennt|verkauft|abgesagt|verschoben|gestorben|vergiss"""
)
_HINT_OF_CHANGE = _any_of(
    r"no|not|never|\w+n't|new|again|rarely|seldom|nicht|nie|kein\w*|doch|neue?[mnrs]?|wieder|selten|kaum"
)
_BOUND_TO_A_DAY = _any_of(
    r"""today|tonight|tomorrow|yesterday|ago|just|again
    |(?:last|next|this) (?:\w+day|week\w*|month|year|night|morning|afternoon|evening)
    |in \w+ (?:minute|hour|day|week|month)s?|heute|morgen|übermorgen|gestern|vorgestern|gerade|vorhin|wieder
    |(?:letzte|nächste|diese)[nrs]? (?:\w+tag|mittwoch|woche\w*|monat|jahr|nacht)
    |(?:in|vor) \w+ (?:minuten?|stunden?|tag|tagen|wochen?|monat|monaten)"""
)
_HYPOTHETICAL = _any_of(
    r"""if|unless|whether|suppose|supposing|imagine|pretend\w*|hypothetically|let's say|role-?play
    |in my (?:story|novel|dream)|i wish|i dream(?:t|ed)|would(?! (?:like|love|rather|prefer|not))|might|maybe|perhaps
    |translate|falls|wenn|angenommen|stell dir|wünschte|wäre|hätte|würde(?! gerne?)|vielleicht|geträumt|übersetze?
    |imagina|supongamos|ojalá|quizás?|tal vez|si (?:yo|je|j'\w+|\w+(?:era|ara))|imaginons|supposons|peut-être
    |если|бы|представь|допустим|eğer|keşke|belki|diyelim"""
)
_HYPOTHETICAL_UNSPACED = re.compile("如果|假如|假设|要是|もし|만약|अगर|यदि|शायद|(?<!\\S)काश")
_DENIAL = _any_of(
    r"""no|not|never|\w+n't|cannot|hate|dislike|quit|stopped|gave up|used to|ex|former|was|were|nicht|nie|kein\w*|hasse
    |früher|aufgehört|ehemalige?r?|war|nunca|odio|ne|pas|jamais|déteste|non|mai|não|niet|geen|не|нет|ненавижу|бывш\w+
    |değil\w*|yok|nefret|\w+m[ıiuü]yor\w*|sevme[mz]|لا|ليس|لم"""
)
_DENIAL_UNSPACED = re.compile("[不没沒]|讨厌|ない|ません|嫌い|않|싫|ไม่|नहीं|नापसंद|नफ़?रत")
_FRAMED = re.compile(r'[:"“„«]|\b(?:19|20)\d\d\b')
_QUALIFIES = _any_of(
    r"""not|no|never|\w+n't|that|said|says|told|tells|thinks?|thought|believes?|heard|claims?|wrote|hopes?|when|before
    |after|until|because|used to|ago|last|back then|nicht|nie|kein\w*|dass|sagte?|meinte?|denkt?e?|dachte|glaubt?e?
    |schrieb|hoffe|als|bevor|weil|früher|damals"""
)
_ASKING = (
    "what|which|who|whose|when|where|why|how|was|welche[mnrs]?|wer|wen|wem|wann|wo|woher|wohin|warum|wieso|weshalb|wie"
)
_AUXILIARY = (
    "is|are|was|were|am|do|does|did|can|could|will|would|should|shall|may|has|have|isn|aren|doesn|didn"
    "|ist|sind|war|bin|bist|hat|hast|habe|haben|kann|kannst|könntest|soll|sollte|wird|gibt|geht|weißt|kennst|magst"
)
_OPENS_A_QUESTION = _any_of(f"{_ASKING}|{_AUXILIARY}|any|anything|and|und|in|at|on|for|um|seit|bis|für")
_UNMARKED_QUESTION = _any_of(
    rf"(?:{_ASKING})(?:'?s|"
    rf"(?: (?!(?:i|we|you|he|she|my|the|ich|wir|du|er|mein\w*|d(?:er|ie|as))\b)\w+)? (?:{_AUXILIARY}))"
    "|(?:do|did|are|have) you|(?:hast|bist|weißt|kennst) du"
)
# A question that has a statement inside it.
_PRESUPPOSES = _any_of(
    r"""instead|my new|our new|stattdessen|(?:mein|unser)\w* neue\w*
    |did i (?:tell|mention|say)|have i (?:told|mentioned)|(?:know|believe|remember|aware|note) that
    |did you know (?:i|my|we)|because|given that|now that|(?:since|as) (?:i|my|we)|\w+,? who(?: is| has|'s)|i'm
    |i am|i've|i have|we're|we are|we have|weil|dass|da (?:ich|mein\w*|wir)|obwohl|nachdem|seitdem
    |ich (?:bin|habe|hab)|wir (?:sind|haben)"""
)
_POLITE = _any_of("(?:can|could|would|will) (?:you|we)|(?:kannst|könntest|würdest) du|können (?:sie|wir)")
_FOR_AN_ANSWER = _any_of(
    r"""(?:tell|show) me (?:a|an|the|about|what|who|where|why|how|more|another|something)|recommend|suggest
    |help me$|explain (?:what|why|how)|erzähl\w*|erklären|empfehlen|mir sagen|sag mir,? w\w+"""
)
_TASK = re.compile(
    r"""(?:check|look|run|find|search|summari[sz]e|open|read|translate|fix|review|commit|push|build|list|fetch|try|report
    |(?:prüf|schau|such|starte|zeig|übersetz)e?|überprüfe|sieh|öffne|lies|fasse?|führe)
    (?![\w-])(?!(?:[ ]\w+)?[ ](?:is|are|was|were|ist|sind|war)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
# No sentence of only these words tells anything. They hold no denial, and none for a person or a time.
_CHAT = frozenset(
    words(
        """a an the that this it s is was so such very really pretty quite too what how oh ah wow well and just one
        there sounds looks seems nice good great cool fine funny interesting awesome amazing lovely beautiful
        hilarious true weather day out outside isn idea point question joke stuff haha lol yeah yes ok okay thanks
        thank you re are hope doing having to see hear meet talk talking chat with helpful helps helped much lot
        for all hi hello hey das ist war ja aber echt sehr wirklich so ein eine was für schön schönes schöner
        schönen gut gute guter toll lustig witzig interessant spannend klingt wetter tag draußen idee frage witz
        danke dir du bist hilfreich oder"""
    )
)
_OF_THE_WEATHER = _any_of("weather|day|wetter|tag")
_UNSURE = _any_of(
    r"""i (?:don'?t|do not) know|i'm not sure|i guess(?: so)?|i think so|let me (?:think|see)|one (?:moment|sec\w*)
    |hold on|just (?:saying hi|checking in|kidding)|test|testing|(?:ich )?weiß (?:ich )?nicht|keine ahnung
    |mal sehen|moment"""
)


def acts(text: str) -> list[tuple[str, Act]]:
    return [(sentence, act_of(sentence)) for line in text.split("\n") for sentence in sentences(line.strip())]


def act_of(sentence: str) -> Act:
    said = without_padding(sentence)
    found = words(said)
    if is_filler(sentence) or is_filler(said) or _is_chat(said, found):
        return Act.SMALL_TALK
    is_polite = _POLITE.match(said)
    is_asked = has_form_of_a_question(said)
    if len(found) > QUESTION_WORDS_MAX and is_asked:
        return Act.STATEMENT
    if is_polite or not is_asked:
        if _STANDING.search(said) or _PRESUPPOSES.search(said):
            return Act.STATEMENT
        if _FOR_AN_ANSWER.search(said) if is_polite else _FOR_AN_ANSWER.match(said):
            return Act.QUESTION
        return Act.REQUEST if is_polite or _TASK.match(said) else Act.STATEMENT
    if _OPENS_A_QUESTION.match(said):
        # "What do I have?" and "Do you know where I am?" only ask.
        asked = re.sub(rf"(?i)\b(?:{_ASKING}|{_AUXILIARY}|if|ob) (?:i|we)\b(?! (?:tell|told|mention|say))", "", said)
        return Act.STATEMENT if _PRESUPPOSES.search(asked) else Act.QUESTION
    # "Dad has cancer, what now?"
    first, *others = re.split(r"[,;:–—]| - | (?:so|but|and|aber|und|also) ", said)
    return Act.STATEMENT if (others and len(words(first)) > 1) or _SPEAKER.search(said) else Act.QUESTION


def has_form_of_a_question(said: str) -> bool:
    """Even if it tells something too. `said` has no padding."""
    is_unmarked = not said.endswith((".", "!")) and _UNMARKED_QUESTION.match(said)
    return said.rstrip("!").endswith(("?", "？")) or bool(is_unmarked)


def _is_chat(said: str, found: list[str]) -> bool:
    ignored = {"today", "heute", "t"} if _OF_THE_WEATHER.search(said) else set()
    return _CHAT.issuperset(set(found) - ignored) or bool(_UNSURE.fullmatch(said.rstrip(".!?… ")))


def names_its_speaker(sentence: str) -> bool:
    return bool(_SPEAKER.search(sentence))


def is_personal(sentence: str) -> bool:
    """Whether its speaker tells something of their own."""
    return names_its_speaker(sentence) and not sentence.endswith(("?", "？"))


def is_to_the_listener(sentence: str) -> bool:
    return bool(_LISTENER.search(sentence))


def is_standing(sentence: str) -> bool:
    return bool(_STANDING.search(sentence))


def tells_of_change(sentence: str) -> bool:
    return bool(_CHANGE.search(sentence) or _HINT_OF_CHANGE.search(sentence))


def announces_change(sentence: str) -> bool:
    """By more than a "not" or an "again", which any sentence may have."""
    return bool(_CHANGE.search(sentence))


def is_hypothetical(sentence: str) -> bool:
    """Whether it sets a condition, or only imagines. A standing instruction may have a condition."""
    is_marked = _HYPOTHETICAL.search(sentence) or _HYPOTHETICAL_UNSPACED.search(sentence)
    return bool(is_marked) and not re.match(r"(?i)(?:always|from now on|ab jetzt)\b", without_padding(sentence))


def has_denial(sentence: str) -> bool:
    """Whether it may say that something is not so, or is no longer."""
    return bool(_DENIAL.search(sentence) or _DENIAL_UNSPACED.search(sentence))


def is_qualified(sentence: str) -> bool:
    """Whether one part may deny, date, report or quote another, so that no part can be read alone."""
    return bool(_QUALIFIES.search(sentence) or _HYPOTHETICAL.search(sentence) or _FRAMED.search(sentence))


def is_bound_to_its_day(sentence: str) -> bool:
    """Whether it says something else on another day, as "I fly tomorrow" does."""
    return bool(_BOUND_TO_A_DAY.search(sentence))


def points_back(sentence: str) -> bool:
    """Whether its subject was named before it, as in "She is ill"."""
    return bool(_SOMEONE.match(without_padding(sentence)))
