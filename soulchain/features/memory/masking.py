"""Keys, tokens and passwords that were pasted into talk, replaced before the text is stored.

Masking loses text, so it needs a sign: a known form, a name that announces a secret, or letters that look drawn by
chance. "The key is under the mat", a commit's hash and a link stay. Masked text comes out of `mask` unchanged.

Scanners such as detect-secrets are made for source code: they need quotes around a value and know no prose.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

from mnemonic import Mnemonic

MASK = "[secret]"
RECOVERY_WORDS_MIN = 12
RANDOM_LETTERS_MIN = 20
CUE_REACH_LETTERS = 80
RANDOM_CHANGES_MIN = 0.4  # between capitals, small letters and digits: base64 has 0.63 a letter, camelCase about 0.3


class Masked(NamedTuple):
    text: str
    kinds: list[str]
    """Each kind of secret that was found, once, in the order of the text."""


class _Rule(NamedTuple):
    kind: str
    pattern: re.Pattern[str]
    """Its group "secret" is what is masked."""
    accepts: Callable[[str], object] = bool


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.VERBOSE | re.IGNORECASE)


_PASSWORD = r"(?:passw(?:or[dt]|d)|passphrase|passcode|kennwort|geheimzahl|[_-]pass|(?<![a-z])pwd?|пароль)"
_PIN = r"(?<![a-z])(?:pin|puk|cvv|cvc)(?:[ -]?(?:code|number|nummer))?"
_KEY = r"(?:key|token|secret|credentials?|schl(?:ü|ue)ssel|geheimnis|zugangsdaten)"
_API_KEY = rf"(?:(?:api|access|secret|private|auth|client|app|bot|refresh|licen[cs]e)[ _-]?|(?-i:_(?=[A-Z]))){_KEY}"
_FOR = r"(?:[ ](?:for|of|to|on|at|für|fürs|von|vom|zu[mr]?|bei|im)(?:[ ][\w.@'’-]{1,40}){1,4}?)?"
_IS = r"(?:['’]s|[ ](?:is|was|ist|war|lautet))(?:[ ](?:now|still|jetzt|nun|noch))?:?\s{1,3}"
_SET = r"""["'*`]{0,2}[ \t]{0,9}(?::=|=>|[:=])\*{0,2}\s{0,9}"""
_QUOTED = r"""(?:"[^"\n]{1,200}"|'[^'\n]{1,200}'|`[^`\n]{1,200}`|[„“][^“”\n]{1,200}[“”])"""
_VALUE = rf"(?P<secret>{_QUOTED}|(?:(?!&\w{{1,40}}=)\S)+(?<![.,;)]))"
_ENCODED = r"[\w+/=.~-]"
_WIFI = r"\b(?:wi-?fi|w-?lan|hotspot)"
_LOGIN = r"""\b(?:(?:log|sign)(?:s|g?ed|g?ing)?[ -]?(?:in|on)(?:to|s)?|unlock|user[ ]?name|benutzer(?:name)?
    |anmeld\w+|angemeldet|einloggen|eingeloggt|(?:melde?|logge?)[ ](?:dich|mich)|entsperr\w+|zugang)\b"""
_CREDENTIALS = rf"""\b(?:credentials|creds|(?:zugangs|anmelde|login-?)daten|log-?in[ ]details
    |(?:user[ ]?|benutzer)(?:name)?(?:[ ](?:and|und)[ ]|[ ]?/[ ]?){_PASSWORD})"""
_LOCKED = r"""(?:door|gate|garage|alarm|safe|(?:pad|un)?lock|locker|(?:key|lock)[ ]?box|entry|voicemail
    |(?:haus)?tür|tor|garagen|tresor|schloss|zugangs|entsperr|alarmanlage)"""
_LOCK_CODE = rf"""\b(?:{_LOCKED}[ -]?(?:code|[ck]ombination|combo){_FOR}
    |(?:code|[ck]ombination|combo)[ ](?:for|to|of|on|für|fürs|vom|zu[mr])(?:[ ]\w{{1,20}}){{0,2}}?[ ]{_LOCKED})"""
_END = (
    r"(?=[ ]?(?:[.,;:!)]|$|\n)|[ ](?:by[ ]the[ ]way|btw|if|in[ ]case|with|all|and|but|falls|wenn|und|aber|übrigens)\b)"
)
_ACCOUNT = r"[\w.@+-]{1,64}"

# What is said of a password, as against what it is.
_PREDICATE = _pattern(
    r"""a|an|the|my|your|his|her|our|their|its|in|on|at|under|with|for|from|by|behind|inside|not|no|never|too|very|so
    |only|also|still|now|just|always|about|being|what|that|this|same|wrong|right|correct|incorrect|invalid|valid|weak
    |strong|long|short|old|new|safe|secure|insecure|hard|easy|empty|blank|missing|gone|lost|set|reset|kept|written
    |hidden|stolen|forgotten|unknown|optional|different|due|fine|ok|okay|good|bad|none|null|true|false|str|string|see
    |(?:stor|sav|chang|expir|requir|ne|need|leak|rotat|shar|lock|reject|accept|hash|encrypt|compromis|updat|print|us)ed
    |(?:real|actual|probab|definite|current|usual)ly|pretty|quite|somewhere|there|here
    |can|could|you|please|how|and|or|but|to|of|is|it|i|since|difficult|impossible|und|oder|aber|ist|ich|du|bitte
    |der|die|das|dem|den|eine?|[mds]ein|ihr|unser|im|am|auf|unter|bei|beim|hinter|für|nicht|kein|nie|zu|sehr|nur|auch
    |noch|jetzt|schon|immer|leider|wieder|seit|falsch|richtig|schwach|stark|lang|kurz|alt|neu|sicher|unsicher|leer|weg
    |geheim|gleich|dasselbe|(?:un)?gültig|abgelaufen|geändert|gespeichert|hinterlegt|vergessen|gesperrt|siehe"""
)
# What is said of a network or a login, in words that are long enough to be its password.
_QUALITY = _pattern(
    r"""broken|\w+(?:ing|ed|[ai]ble|ous|ful|less|ive|ish|ic|al|ary|ory|where|thing|times|ough)
    |(?:in|un|non)?(?:excellent|brilliant|intermittent|consistent|existent|sufficient|important|convenient|frequent
    |adequate|mediocre|secure|usable|standard|complex|automatic|perfect|awesome|worthwhile|separate|private|everyday)
    |nightmare|(?:up|down)stairs|ethernet|internet|starlink|anyway|otherwise|nonsense|overkill
    |\w+(?:lich|ig|bar|los|end|sam|iert|isch|abel|stabil|haft|voll|frei)|(?:aus|ab|an|ein|um)?ge\w+(?:t|en)
    |(?:über|ver|unter|be)\w+(?:t|en|all)|schlecht|schneller|langsamer|inklusive|verfügbar"""
)
_REFERENCE = re.compile(r"\$\{?[A-Z_]+\}?|\$\(.*|<.*>|\{\{.*|[*x•.…]+|(?:os|process)\.env.*|~?/[a-z.]+/[\w./-]*")
_PUBLIC_ID = re.compile(r"12D3Koo|16Uiu2|Qm\w{44}$|AAAA[BCE]|sha\d+-")  # peers, files, SSH's public keys, digests
# What has digits or signs and is said beside a login or a network, but is no password.
_TECHNICAL = re.compile(
    r"""\w+://.* | (?:[\w.+-]+@)?[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?:[:/].*)? | [a-z]{3,}@[a-z][\w.-]* | ~?/.* | \w+=.*
    | (?i: [~<>]?\d[\d.,:/-]*(?:[kmg](?:b|bit|bps|hz)(?:/s)?|[ap]m|ms|dbm|%)(?:-\w+)? | 802\.\w+ | v\d[\d.]*
      | (?:wpa|oauth|saml|fido|ipv|wi-?fi|auth)\d[\w./-]* | 1password | (?:issue|bug|pr|ticket)\#\d+ )""",
    re.VERBOSE,
)


def _is_value(text: str) -> bool:
    bare = text.strip("\"'`„“”")
    return bool(bare) and MASK[:-1] not in bare and not _REFERENCE.fullmatch(bare)


def _is_password(text: str) -> bool:
    return _is_value(text) and not _PREDICATE.fullmatch(text.rstrip("!?"))


def _is_no_word(text: str) -> bool:
    """Whether it has letters and also digits or signs, as no word, number or date has, or is too long."""
    is_mixed = len(text) >= 6 and re.search(r"[^\W\d]", text) and re.search(r"[\d@#$%&*+]", text)
    return _is_value(text) and bool(is_mixed or re.fullmatch(r"\W?[A-Za-z]{16,}\W?", text))


def _may_be_password(text: str) -> bool:
    """For a place where a password is likely, but a word or a technical term may stand too."""
    return bool(re.search(r"[\d@#$%&*+]", text)) and _is_no_word(text) and not _TECHNICAL.fullmatch(text.rstrip("!?"))


def _is_plain_password(text: str) -> bool:
    """Whether a word that follows "the wifi is" names a thing, and does not describe one."""
    return _is_password(text) and not _QUALITY.fullmatch(text)


def _looks_like_password(text: str) -> bool:
    """Whether it mixes letters, digits and signs as no name of a thing does, such as "Office365" or "SM-G991B"."""
    classes = [(letter.isupper(), letter.isdigit()) for letter in text if letter.isalnum()]
    is_jumbled = len(set(classes)) == 3 and 2 * sum(one != other for one, other in pairwise(classes)) > len(text)
    has_sign = re.search(r"[@#$%&*^]|[!?]\w", text) and re.search(r"\d", text)
    return _may_be_password(text) and bool(has_sign or is_jumbled) and not _PUBLIC_ID.match(text)


def _is_passphrase(text: str) -> bool:
    """Whether its words make no sentence."""
    first, *others = text.split()
    return not any(map(_PREDICATE.fullmatch, others)) and (len(others) > 2 or not _PREDICATE.fullmatch(first))


def _is_code(text: str) -> bool:
    """Whether it has a long stretch of letters and digits, as "PROJ-1234" and "feature-flag-v2" have not."""
    return any(len(part) >= 10 and re.search(r"\d\D|\D\d", part) for part in re.split(r"[_./-]", text)) or bool(
        re.fullmatch(r"[\dA-Fa-f-]{32,}|(?:[\dA-Z]{4,6}-){3,}[\dA-Z]{4,6}", text)
    )


def _is_random(text: str) -> bool:
    classes = [(letter.isupper(), letter.isdigit()) for letter in text if letter.isalnum()]
    if len(set(classes)) < 3 or _PUBLIC_ID.match(text):
        return False
    # Names, paths and slugs are made of words, and in chance few small letters stand in such runs.
    in_words = sum(map(len, re.findall(r"[A-Z]?[a-z]{3,}|\d{4,}", text)))
    changes = sum(one != other for one, other in pairwise(classes))
    return len(classes) >= RANDOM_LETTERS_MIN and changes >= RANDOM_CHANGES_MIN * len(classes) > in_words * 0.65


_RULES = (
    _Rule(
        "private key",
        re.compile(
            r"""(?P<secret>-----BEGIN[ A-Z0-9]{0,30}PRIVATE[ ]KEY[ A-Z]{0,9}-----
            (?:(?:(?!-----).)*+-----END[ A-Z0-9]{0,50}-*|(?:(?:\s|\\n)*+[\w+/=]{16,})*)
            |AGE-SECRET-KEY-1\w+)""",
            re.VERBOSE | re.DOTALL,
        ),
    ),
    _Rule(
        "key",
        re.compile(
            r"""(?<![\w-])(?P<secret>
              (?:sk|[sr]k_(?:live|test)|whsec|gh[pousr]|github_pat|glpat|xox[a-z]|xapp|hf|gsk|xai|pplx|r8|npm|pypi
                |dop_v1|shp(?:at|ss)|tskey|ntn|lin_api|GOCSPX)[_-](?=[\w-]{0,200}[\dA-Z])[\w-]{16,}
            | sk-[a-z]{20,}
            | (?:AKIA|ASIA)[A-Z\d]{16}\b | AIza[\w-]{30,} | ya29\.[\w.-]{20,}[\w-] | SG\.[\w-]{16,}\.[\w-]{16,}
            )""",
            re.VERBOSE | re.ASCII,
        ),
    ),
    _Rule("token", re.compile(r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}+\.[\w-]{8,}\.[\w-]*)")),  # a JWT
    _Rule("token", re.compile(r"(?<!\d)(?P<secret>\d{8,12}:[\w-]{35})(?![\w-])")),  # a Telegram bot's
    _Rule("token", _pattern(r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{16,})")),
    _Rule("token", _pattern(rf"authorization{_SET}[\"']?(?:bearer|basic|token)[ ](?P<secret>{_ENCODED}{{6,}})")),
    _Rule("token", _pattern(rf"\bbearer[ ](?P<secret>{_ENCODED}{{11,}}[\w=])"), _is_no_word),
    _Rule("token", _pattern(rf"[?&]\w{{0,20}}(?:{_KEY}|sig|signature|appid)=(?P<secret>[\w%+/=.~-]{{11,}}[\w=])")),
    _Rule("password", _pattern(r"://[^\s/:@]{0,200}:(?P<secret>[^\s/]{1,200})@"), _is_value),
    _Rule("password", _pattern(r"\bcurl\b[^\n]{0,200}?[ ](?:-u|--user)[ ][^\s:]{1,99}:" + _VALUE), _is_value),
    _Rule("password", _pattern(rf"(?:{_PASSWORD}{_FOR}(?:{_SET}|{_IS})|--password[ ]){_VALUE}"), _is_password),
    _Rule("password", _pattern(rf"{_PASSWORD}(?:[ ](?:to|auf|zu|in))?[ ]{_VALUE}"), _is_no_word),
    _Rule(
        "password",
        _pattern(rf"{_PASSWORD}{_FOR}(?:{_SET}|{_IS})(?P<secret>\w{{1,30}}(?:[ ]\w{{1,30}}){{2,7}})(?![ ]?\w)"),
        _is_passphrase,
    ),
    _Rule(
        "password",
        _pattern(rf"{_CREDENTIALS}{_FOR}(?:{_SET}|{_IS}|[ ](?:are|sind|lauten):?[ ]){_ACCOUNT}[ ]?/[ ]?{_VALUE}"),
        _is_password,
    ),
    _Rule(
        "password",
        _pattern(
            rf"""(?:{_LOGIN}|{_WIFI}|{_CREDENTIALS}){_FOR}(?:{_SET}|{_IS}|[ ](?:(?:with|as|using|are|mit|als|sind)[ ])?)
            {_ACCOUNT}(?:[ ]?/[ ]?|:|,?[ ](?:and|und)[ ]){_VALUE}"""
        ),
        _may_be_password,
    ),
    _Rule("password", _pattern(rf"(?:{_WIFI}|\bpass){_FOR}(?:{_SET}|{_IS}){_VALUE}"), _may_be_password),
    _Rule(
        "password",
        _pattern(  # WPA takes no fewer than 8 characters, which rules out most of what is said of a network
            rf"""(?:{_WIFI}|\b(?:my|our|the|mein|unser)(?:[ ]\w{{1,20}})?[ -]log-?in){_FOR}(?:{_SET}|{_IS})
            (?P<secret>[^\W\d]{{8,63}}|(?=.{{10}}){_QUOTED}){_END}"""
        ),
        _is_plain_password,
    ),
    _Rule(
        "password",
        _pattern(rf"{_LOCK_CODE}(?:{_SET}|{_IS})(?P<secret>[\#*]?\d(?:[ -]?[\d\#*]){{2,15}}(?!\w)|\w{{4,30}}{_END})"),
        _is_plain_password,
    ),
    _Rule(
        "password",
        _pattern(rf"{_WIFI}[ -]?(?:key|code|pass|schl(?:ü|ue)ssel){_FOR}(?:{_SET}|{_IS}){_VALUE}"),
        _is_password,
    ),
    _Rule(
        "password",
        _pattern(
            rf"(?<!\S)(?P<secret>\S{{6,64}}+)[ ](?:is|ist|as|als)(?:[ ]\w+){{0,3}}[ -]{_PASSWORD}\b(?![ ]manager)"
        ),
        _may_be_password,
    ),
    _Rule("password", _pattern(rf"<[\w:-]{{0,30}}{_PASSWORD}>(?P<secret>[^<\n]{{1,200}})</"), _is_value),
    _Rule("password", re.compile(r"\b(?:mysql\w*|mariadb)\b[^\n]{0,200}? -p(?P<secret>\S+)"), _is_value),
    _Rule("key", re.compile(rf"\b(?:TOKEN|SECRET|KEY)={_VALUE}"), _is_password),
    _Rule(
        "key",
        _pattern(rf"(?<!{_ENCODED})(?P<secret>{_ENCODED}{{16,}}+)[ ](?:is|ist|as|als)(?:[ ]\w+){{1,3}}[ -]{_KEY}\b"),
        _is_code,
    ),
    _Rule("password", _pattern(rf"{_PIN}{_FOR}(?:{_SET}|{_IS}|[ ](?:to[ ]|auf[ ])?)(?P<secret>\d{{3,8}})\b")),
    _Rule("key", _pattern(rf"{_API_KEY}{_SET}{_VALUE}"), _is_password),
    _Rule("key", _pattern(rf"(?:{_API_KEY}{_FOR}{_IS}|(?:token|secret)(?:{_SET}|{_IS})){_VALUE}"), _is_no_word),
    _Rule(
        "key",
        _pattern(rf"{_KEY}(?![a-z])[^\n.]{{0,40}}?(?<![\w+/.~-])(?P<secret>[\w+]{_ENCODED}{{10,4000}}[\w=])"),
        lambda text: _is_code(text) and not _PUBLIC_ID.match(text),
    ),
    # Not after a slash or a dot: what looks like chance in a link or a path is how the thing is found.
    _Rule("key", re.compile(r"(?<![\w+/.?&#%-])(?P<secret>[\w+][\w+/-]{19,}+={0,2}+)(?![\w=]|\.\w)", re.A), _is_random),
)
_LINK = re.compile(r"https?://\S+")
_CUE = _pattern(rf"{_LOGIN}|{_WIFI}|{_CREDENTIALS}|{_PASSWORD}\b|\bpass\b")
_WORD = re.compile(r"""(?<![^\s"'`„“(])[^\s"'`„“”(]{6,64}(?<![.,;:)])(?=[.,;:)"'`“”]*(?!\S))""")


def mask(text: str) -> Masked:
    pieces, kinds, at = [], [], 0
    for start, end, kind in sorted(_secrets(text), key=lambda found: found[0]):
        if start >= at:
            pieces += [text[at:start], MASK]
            kinds.append(kind)
        at = max(at, end)
    return Masked("".join([*pieces, text[at:]]), list(dict.fromkeys(kinds)))


def _secrets(text: str) -> Iterator[tuple[int, int, str]]:
    without_links = _LINK.sub(lambda link: " " * len(link[0]), text)
    for rule in _RULES:
        for found in rule.pattern.finditer(without_links if rule.accepts is _is_random else text):
            if rule.accepts(found["secret"]):
                yield *found.span("secret"), rule.kind
    for cue in _CUE.finditer(text):
        for word in _WORD.finditer(text, cue.end(), cue.end() + 2 * CUE_REACH_LETTERS):
            if word.start() < cue.end() + CUE_REACH_LETTERS and _looks_like_password(word[0]):
                yield *word.span(), "password"
    # A soul's token and a wallet's phrase are words of one list, which has no "the", "is" or "and".
    for is_listed, group in groupby(re.finditer(r"[^\W\d_]+", text), lambda word: word[0].lower() in _recovery_words()):
        if is_listed and len(run := list(group)) >= RECOVERY_WORDS_MIN and len({word[0] for word in run}) > 2:
            yield run[0].start(), run[-1].end(), "recovery phrase"


@cache
def _recovery_words() -> frozenset[str]:
    return frozenset(Mnemonic("english").wordlist)
