"""When two sentences say the same: they have the same words in the same order, apart from spelling and padding.

Nothing is stemmed or left out as too common, since "before", "was" and "me" can be all that a correction changes.
"""

import re
import unicodedata

from soulchain.features.memory.passages import PASSAGE_LETTERS_MAX
from soulchain.features.memory.words import Analyzer, words

USER, AGENT = "User: ", "Agent: "
_LABEL = re.compile(r"(User|Agent):")
_LEADING_LABEL = re.compile(r"^(\W*(?:User|Agent)):")
_ESCAPED_LABEL = re.compile(r"(User|Agent)\\:")

Wording = tuple[str, ...]

_PADDING = re.compile(
    r"""\A(?:(?:(?:ok|okay|oh|ah|well|so|hi|hello|hey|yes|yeah|thanks|also|anyway|again|hallo|ja|ach|danke|nochmal)[,:!]
      |(?:(?:quick|one)[ ]question|just[ ](?:wondering|curious)|sag[ ]mal|(?:kurze|eine)[ ]frage)(?=[,:])
      |by[ ]the[ ]way|btw|fyi|(?:as|like)[ ]i[ ]said|please|übrigens|wie[ ]gesagt|bitte)[,:]?[ ]+){1,5}
    |,[ ](?:please|thanks|by[ ]the[ ]way|bitte|danke)(?=[.!?]*\Z)""",
    re.IGNORECASE | re.VERBOSE,
)
_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not", "'m": " am"}
_CONTRACTIONS |= {"'re": " are", "'ve": " have", "'ll": " will", "ä": "ae", "ö": "oe", "ü": "ue"}
_CONTRACTION = re.compile("|".join(_CONTRACTIONS))
# Signs count, as in "-5", "$5", "C++" and "A-", and so does the comma of "No, pills".
_TOKEN = re.compile(
    r"\b(?:no|nein),|[.,]?\d+(?:[.,:]\d+)*|\w+|-(?=\d)|(?<=\w)-(?!\w)|!=|[^\s.,;:!'\"„“”«»()…。！、，–—-]"
)
_STRESS = frozenset({"really", "wirklich", "uebrigens"})
_SMALL_TALK = """ok okay yes yeah yep sure thanks thank please hi hello hey bye goodbye good great fine nice cool
welcome morning night today really well think know see let help lol hmm oh right got sounds wow awesome definitely lot
ja nein danke bitte hallo tschüss gut guten morgen tag nacht gern gerne klar alles genau heute wirklich привет спасибо
пока хорошо"""

# Whole phrases, since their words tell something in other company: "Got it" does not, "I got it done" does.
_COURTESIES = """ok|okay|k|kk|yes|yeah|yep|yup|no|nope|sure|sure thing|alright|all right|right|fine|good
|great|nice|cool|perfect|awesome|excellent|wonderful|amazing|lovely|wow|oh|ah|aha|hm|hmm|mhm|um|uh|lol|haha
|hahaha|hehe|well|so|and|then|too|very|really|indeed|exactly|absolutely|definitely|certainly|of course|noted
|duly noted|understood|acknowledged|done|saved|got it|gotcha|i got it|i see|i understand|i know|roger|will do
|i will|on it|makes sense|that makes sense|agreed|i agree|true|sounds good|sounds great|that sounds good
|that sounds great|that s|that is|it s|good to know|interesting|fair enough|i ll remember|i will remember
|i ll remember that|i will remember that|i ll keep that in mind|i ve noted that|i will keep that in mind
|i ll note that|thanks|thank you|thx|ty|many thanks|a lot|so much|very much|again|cheers|please|for that
|for the help|for your help|for sharing|for letting me know|for telling me|you re welcome|you are welcome
|welcome|no problem|no worries|my pleasure|anytime|happy to help|glad to help|glad to hear it
|glad to hear that|sorry|never mind|hi|hello|hey|there|bye|goodbye|good morning|morning|good afternoon
|good evening|good night|see you|see ya|later|soon|talk to you|talk|take care|have a nice day|have a good day
|have a great day|you too|how are you|how are you today|how are you doing|how s it going|what s up|and you
|i am fine|i m fine|i m good|i am good|not much|go on|go ahead|continue|how can i help|how can i help you
|anything else|let me know if you need anything else|idle|heartbeat ok|no reply|ja|jo|jep|nein|nee|nö|gut
|sehr|schön|super|prima|toll|klasse|perfekt|genau|stimmt|richtig|klar|alles klar|na|ach|ach so|achso|also|und
|dann|natürlich|sicher|gern|gerne|gern geschehen|in ordnung|passt|einverstanden|verstanden|verstehe
|ich verstehe|notiert|ist notiert|vermerkt|gemerkt|gespeichert|erledigt|wird gemacht|mache ich|mach ich
|geht klar|merke ich mir|das merke ich mir|ich merke es mir|ich merke mir das|habe ich notiert
|hab ich notiert|gut zu wissen|klingt gut|das klingt gut|das ist|interessant|danke|danke dir|dankeschön
|vielen dank|besten dank|für die hilfe|für die info|für deine hilfe|bitte|kein problem|keine ursache
|entschuldigung|hallo|moin|servus|guten morgen|guten tag|guten abend|gute nacht|tschüss|ciao|bis später
|bis bald|bis morgen|bis dann|schönen tag|schönen tag noch|wie geht s|wie gehts|wie geht es dir
|wie geht s dir|mir geht es gut|mir geht s gut|und dir|dir auch|weiter|mach weiter|alles gut
|sleep well|schlaf gut|привет|спасибо
|merci|merci beaucoup|bonjour|bonsoir|bonne nuit|oui|d accord|gracias|muchas gracias|hola|buenos días|buenas noches
|sí|teşekkürler|teşekkür ederim|merhaba|günaydın|tamam|evet|धन्यवाद|बहुत धन्यवाद|नमस्ते|ठीक है|谢谢你|晚安
|ありがとうございます|こんにちは|おやすみ|пока|хорошо|да|нет|понятно|ладно|好的|谢谢|你好|はい|ありがとう|👍|👌|🙏|🙂|😊|😀|😂|✅"""
_COURTESY = frozenset(tuple(words(phrase)) for phrase in _COURTESIES.split("|"))
_COURTESY_WORDS_MAX = max(map(len, _COURTESY))
_SPEAKER_LABEL = re.compile(r"^\W*(?:user|agent|assistant|nutzer|assistent)\W{0,2}:", re.IGNORECASE | re.MULTILINE)
_LABELLED = re.compile(r"\w\W{0,2}[:=]\W*\w")  # "done: yes" is a value
FILLER_LETTERS_MAX = 200


def is_filler(text: str) -> bool:
    """Whether it is only greetings, thanks and assent, such as "Agent: Okay, got it." or "Alles klar"."""
    if len(text) > FILLER_LETTERS_MAX:
        return False
    said, ends = words(_SPEAKER_LABEL.sub("", text)), {0}
    for start in range(len(said)):
        if start in ends:
            last = min(start + _COURTESY_WORDS_MAX, len(said))
            ends.update(end for end in range(start + 1, last + 1) if tuple(said[start:end]) in _COURTESY)
    return len(said) in ends and not _LABELLED.search(_SPEAKER_LABEL.sub("", text))


def without_padding(sentence: str) -> str:
    """Without "By the way," and the like."""
    return _PADDING.sub("", sentence.strip())


def wording(text: str) -> Wording:
    """Equal for two texts that say the same."""
    plain = unicodedata.normalize("NFKC", without_padding(text)).casefold().replace("’", "'")
    found = _TOKEN.findall(_CONTRACTION.sub(lambda short: _CONTRACTIONS[short[0]], plain))
    return tuple(word for word in found if word not in _STRESS)


class StatementReader:
    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self._small_talk = analyzer.content_terms(_SMALL_TALK)

    def terms(self, text: str) -> frozenset[str]:
        """What it is about, which is less than what it says."""
        return self._analyzer.content_terms(text) - self._small_talk


def exchange(user: str, agent: str) -> str:
    """A label within either side is escaped, so that neither can speak as the other."""
    user, agent = ("\n".join(map(_escaped, text.strip().split("\n"))) for text in (user, agent))
    return f"{USER}{user}\n{AGENT}{agent}" if agent else f"{USER}{user}"


def _escaped(line: str) -> str:
    """A long line is read in pieces, and any of its words may begin one."""
    is_long = len(AGENT + line) > PASSAGE_LETTERS_MAX
    return (_LABEL if is_long else _LEADING_LABEL).sub(r"\1\\:", line)


def sides_of(lines: list[str]) -> tuple[list[str], list[str]]:
    """An episode's lines: the user's, and the agent's."""
    users, agents, is_agent = list[str](), list[str](), False
    for line in lines:
        is_agent = f"{line} ".startswith(AGENT) or (is_agent and not line.startswith(USER))
        (agents if is_agent else users).append(line)
    return users, agents


def users_lines(lines: list[str]) -> list[str]:
    """What an episode says, without headings or the agent's side. An agent repeating itself is no evidence."""
    said = (line.removeprefix(USER) for line in sides_of(lines)[0] if not line.startswith("#"))
    return [_ESCAPED_LABEL.sub(r"\1:", line) for line in said]
