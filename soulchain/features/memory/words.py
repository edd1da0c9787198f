"""Text as search terms. Queries and notes pass through the same steps, so no character has a meaning of its own."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

WORD_LETTERS_MAX = 64
CACHED_WORDS_MAX = 1 << 16

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: no spaces between words, or none before their endings.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # their vowel signs are not letters to `re`
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_WORD = re.compile(rf"[{_UNSPACED}]+|\d+(?:[.,:/-]\d+)*|(?:[^\W\d_{_UNSPACED}]|[{_INDIC}])+|[{_EMOJI}]")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_IS_CYRILLIC = re.compile("[\u0400-\u04ff]").match
_ACCENTS = re.compile("[\u0300-\u036f]")
_WRITTEN_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa", "æ": "ae", "œ": "oe"})
_WITHOUT_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_NUMBER = re.compile(r"\d+")

_ENGLISH = """a about after again all also am an and any are as at be because been before being both but by can could
d did do does doing don during each for from had has have having he her here hers herself him himself his how i if in
into is it its itself just ll m many may me might more most much my myself no nor not of off on once only or other our
ours out over own re s same she should so some such t than that the their theirs them themselves then there these they
this those through to too up us ve very was we were what when where which while who whom whose why will with would you
your"""
_GERMAN = """aber als am an auch auf aus bei bin bis bist da das dass dem den der des die dies diese dieser doch du
ein eine einem einen einer eines er es für habe haben hat hatte ich ihr ihre im in ist mein meine mich mir mit nach
nicht noch nur ob oder sein seine sich sie sind so über um und uns vom von vor wann war waren warum was welche welcher
wenn wer werden wie wir wird wo wurde zu zum zur"""
_RUSSIAN = """а бы был была в во вы где да для до его ее же за и из к как когда кто ли мы на не но о он она они от по
с то ты у что это я"""
_STOP_WORDS = {
    "en": frozenset(f"{_ENGLISH} {_RUSSIAN}".split()),
    "de": frozenset(f"{_GERMAN} {_RUSSIAN}".split()),
}
_ANY_STOP_WORD = frozenset[str]().union(*_STOP_WORDS.values())
_NEIGHBOURING = """je tu nous vous le la les un une est et de ma mon mes dans avec pour pas près à el los las una mi y
en con por que yo il di che sono mio eu não meu minha uma ik het een mijn niet ve bir bu çok benim için"""
_OF_OTHER_LANGUAGES = frozenset(_NEIGHBOURING.split())
_AROUND_A_DATE = "and at between from in of on since the till to until am bis dem den im seit und vom von zum zwischen"
_ASKING = """what how anything everything happened notes recap show summarise summarize summary tell
was wie worüber alles erzähl erzähle etwas notizen passiert zeig zeige"""
_OF_ANY_TOPIC = """day discuss discussed done else get go going got happen happening new note noted please remember said
say talk talked things told went work worked working
besprochen bitte gab gemacht geredet gesagt geschah geschehen gesprochen getan gibt hab hast los machten neues passierte
tag"""
_WITHOUT_TOPIC = frozenset(f"{_ENGLISH} {_GERMAN} {_AROUND_A_DATE} {_ASKING} {_OF_ANY_TOPIC}".split())

# Stemming cannot tell that these are one verb, and a note says "bought" where the question asks "did she buy".
_IRREGULAR = """become became|begin began begun|break broke broken|bring brought|build built|buy bought|catch caught
|child children|choose chose chosen|come came|draw drew drawn|drink drank drunk|drive drove driven|eat ate eaten
|fall fell fallen|feed fed|feel felt|fight fought|find found|fly flew flown|foot feet|forget forgot forgotten
|get got gotten|give gave given|go went gone|grow grew grown|hear heard|hide hid hidden|hold held|keep kept
|know knew known|lead led|learn learnt|leave left|lend lent|lose lost|make made|man men|mean meant|meet met|mouse mice
|pay paid|person people|ride rode ridden|run ran|say said|see saw seen|seek sought|sell sold|send sent|shoot shot
|sing sang sung|sit sat|sleep slept|speak spoke spoken|spend spent|stand stood|steal stole stolen|swim swam swum
|take took taken|teach taught|tell told|think thought|throw threw thrown|tooth teeth|understand understood
|wake woke woken|wear wore worn|win won|woman women|write wrote written"""
_BASE_FORM = {form: forms.split()[0] for forms in _IRREGULAR.split("|") for form in forms.split()}


class Analyzer:
    """Its cache holds words of the soul, so `clear` it when text leaves."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._stop_words = _STOP_WORDS[language]
        self._latin = Stemmer.Stemmer("german" if language == "de" else "english", 0)
        self._german = Stemmer.Stemmer("german", 0)
        self._cyrillic = Stemmer.Stemmer("russian", 0)
        self._terms_of = lru_cache(CACHED_WORDS_MAX)(self._analyze)

    def terms(self, text: str) -> list[str]:
        return [term for word in words(text) for term in self._terms_of(word)]

    def query_terms(self, text: str) -> list[str]:
        """The commonest words count only where there are no others."""
        found = words(text)
        language = self._language_of(found)
        telling = [word for word in found if word not in self._stop_words and word not in _STOP_WORDS[language]]
        terms = {term for word in telling or found for term in self._terms_of(word)}
        if language == "de" != self.language:  # "schwimmen" must lose its ending to match "Schwimmtraining"
            terms.update(self._german.stemWords([word for word in telling if word.endswith("en")]))
        return sorted(terms)

    def content_terms(self, text: str) -> frozenset[str]:
        """The terms of all but the commonest words."""
        found = words(text)
        telling = set(found) - self._stop_words
        if not telling.isdisjoint(_ANY_STOP_WORD):
            telling -= _STOP_WORDS[self._language_of(found)]
        return frozenset().union(*map(self._terms_of, telling))

    def clear(self) -> None:
        self._terms_of.cache_clear()

    def _language_of(self, found: list[str]) -> str:
        """A text need not be in the language of its folder."""
        return max(_STOP_WORDS, key=lambda each: (len(_STOP_WORDS[each].intersection(found)), each == self.language))

    def _analyze(self, word: str) -> tuple[str, ...]:
        if _IS_UNSPACED(word):
            return (*word, *(word[at : at + 2] for at in range(len(word) - 1)))
        if word[0].isdigit():  # "3.11" or "2026-03-02" is found whole, and by its parts
            return tuple(dict.fromkeys([word.replace(",", "."), *_NUMBER.findall(word)]))
        word = word[:WORD_LETTERS_MAX]
        if _IS_CYRILLIC(word):
            return (self._cyrillic.stemWord(word.replace("ё", "е")),)
        if word.isascii():
            return (self._stem(word),)
        # People who lack the key write "Jörg" as "Jorg" or as "Joerg". Reading "oe" as "o" would make a poet a pot.
        spellings = word, word.translate(_WRITTEN_OUT)
        return tuple(dict.fromkeys(self._stem(without_accents(each)) for each in spellings))

    def _stem(self, word: str) -> str:
        return str(self._latin.stemWord(_BASE_FORM.get(word, word) if self.language == "en" else word))


def words(text: str) -> list[str]:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return _WORD.findall(folded.replace("i\u0307", "i"))  # the dot that "İ" leaves would cut "İzmir" in two


def names_in(sentence: str) -> str:
    """Its numbers, and the words after the first that begin with a capital."""
    return " ".join(word for word in sentence.split()[1:] if word[0].isupper() or any(map(str.isdigit, word)))


def without_accents(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFD", text.casefold().translate(_WITHOUT_STROKES)))


def has_words(text: str, phrase: str) -> bool:
    """Whether the phrase stands in the text as whole words, in any case. In an unspaced script, anywhere."""
    found, wanted = (
        " ".join(" ".join(word) if _IS_UNSPACED(word) else word for word in words(each)) for each in (text, phrase)
    )
    return bool(wanted) and f" {wanted} " in f" {found} "


def is_stop_word(word: str) -> bool:
    return word.casefold() in _ANY_STOP_WORD


def is_english_or_german(text: str) -> bool:
    """By its commonest words, without the shortest ones, which other languages have too."""
    found = set(words(text))
    own = {word for word in found if word.isascii() and (len(word) > 2 or word in ("i", "my", "is", "we", "it"))}
    return len(own & _ANY_STOP_WORD) > len(found & _OF_OTHER_LANGUAGES)


def has_topic(question: str) -> bool:
    """Whether it asks for more than "what did we do?"."""
    found = set(words(question)).difference(_AROUND_A_DATE.split())
    return bool(found) and (found.isdisjoint(_ASKING.split()) or not found <= _WITHOUT_TOPIC)
