"""German and Russian words of feeling, in the English that VADER rates. It holds no ratings of its own."""

import re
from functools import cache

# An English word, and then those that mean it.
_GLOSSARY = """love liebe liebt geliebt verliebt люблю|like mag mögen gern gefällt
|happy glücklich fröhlich счастлив|glad froh freue freut gefreut рад|joy freude|fun spaß|funny lustig witzig
|laugh lachen lacht gelacht|proud stolz|excited begeistert aufgeregt vorfreude|grateful dankbar
|thanks danke dank спасибо|relieved erleichtert erleichterung|satisfied zufrieden|relaxed entspannt erholt
|enjoy genieße genießt genossen|hope hoffe hoffnung hoffentlich|confident zuversichtlich|good gut хорошо
|better besser|best beste|great toll super prima klasse großartig genial
|wonderful wunderbar wundervoll herrlich traumhaft|beautiful wunderschön hübsch|nice schön nett|perfect perfekt
|fantastic fantastisch|excellent ausgezeichnet hervorragend|delicious lecker köstlich|pleasant angenehm gemütlich
|friendly freundlich|lucky glück|success erfolg erfolgreich geschafft bestanden|won gewonnen gewinnt
|healthy gesund geheilt|celebrate feiern feiert gefeiert|congratulations glückwunsch gratuliere|praise gelobt lob
|trust vertraue vertrauen|interesting interessant spannend|impressed beeindruckt beeindruckend|helpful hilfreich
|peace frieden friedlich|hate hasse hasst hass gehasst ненавижу|sad traurig trauer trauere грустно
|unhappy unglücklich unzufrieden|angry wütend wut zornig sauer böse
|annoyed ärger ärgert geärgert verärgert genervt nervt nervig|scared angst ängstlich fürchte furcht боюсь
|panic panik panisch|worried besorgt sorgen beunruhigt|nervous nervös
|stressed stress gestresst stressig überfordert|tired müde|exhausted erschöpft ausgebrannt|lonely einsam einsamkeit
|depressed deprimiert depressiv depression niedergeschlagen|desperate verzweifelt verzweiflung
|hopeless hoffnungslos|disappointed enttäuscht enttäuschung enttäuschend|frustrated frustriert frust frustrierend
|ashamed schäme scham|embarrassing peinlich|guilty schuld schuldig|jealous eifersüchtig neidisch
|disgusting ekelhaft eklig widerlich|shocked schock schockiert entsetzt|crying weinen weint geweint tränen
|miss vermisse vermisst|regret bereue bedauere|unfortunately leider schade|bad schlecht schlimm mies übel плохо
|ugly hässlich|boring langweilig gelangweilt|terrible schrecklich furchtbar fürchterlich entsetzlich grauenhaft
|disaster katastrophe katastrophal|horror albtraum|stupid dumm blöd doof|shit scheiße mist|damn verdammt
|unfair unfair ungerecht|problem problem|difficult schwierig|died gestorben starb stirbt sterben verstorben
|dead tot tod|funeral beerdigung|cancer krebs|sick krank krankheit erkrankt
|pain schmerz schmerzhaft weh kopfschmerzen rückenschmerzen bauchschmerzen|hurt verletzt verletzung gekränkt
|accident unfall|danger gefahr gefährlich|lost verloren verliere|failed gescheitert durchgefallen versagt
|broken kaputt|fired gefeuert entlassen|fight streit gestritten|betrayed betrogen belogen verraten
|stolen gestohlen geklaut|war krieg|suffering leide leidet gelitten|bullied gemobbt mobbing|insulted beleidigt
|threatened bedroht|violence gewalt|very sehr so echt wirklich richtig очень|totally total völlig absolut
|extremely extrem unglaublich wahnsinnig"""
_ENDINGS = ("", "e", "en", "er", "es", "em", "n", "s", "t", "st", "ste", "sten", "а", "ы")
_LOOKALIKES = re.compile(r"magen|kriegs?t|kriegen?|schulden|klassen|lieber|sos")
_DENIAL = re.compile(r"nicht|nichts|nie|niemals|kein\w*|ohne|kaum|не")
_GERMAN = """ich du er sie es wir ihr mich mir dich dir uns sich mein meine meinen meinem meiner der die das den dem ein
eine einen ist bin sind war hat habe hab haben wird wurde und oder aber nicht kein keine mit für von zu zum auf im sehr
heute gestern auch noch schon wie dass"""
_ENGLISH = """i you he she it we they me my your our his her the a is are were has have had and or but not no with for
of to on at very this that today will would t s m"""
_ALSO_ENGLISH = "die war hat den super stress gut toll mist tot lob mag so total problem unfair depression"
_COMMON_GERMAN, _COMMON_ENGLISH, _OF_BOTH = (frozenset(each.split()) for each in (_GERMAN, _ENGLISH, _ALSO_ENGLISH))
_WORD = re.compile(r"[^\W\d_]+")
_LETTER = re.compile("[äöüßа-я]")
_SYMBOL = re.compile(r"[\u2600-\u27bf\U0001f300-\U0001faff]|[:;]-?[()D]")
_CLAUSE_END = re.compile(r"[,;]|\b(?:und|aber|sondern|doch|weil)\b")


def in_english(sentence: str, language: str) -> list[str]:
    """The sentence itself if it is English. Else the feeling of each clause, with its denial in front."""
    if not _is_foreign(sentence, language):
        return [sentence]
    parts = _SYMBOL.findall(sentence)
    for clause in _CLAUSE_END.split(sentence.lower()):
        found = _WORD.findall(clause)
        denial = ["not"] if any(map(_DENIAL.fullmatch, found)) else []
        if felt := [english for word in found if (english := _translation(word))]:
            parts.append(" ".join(denial + felt))
    return parts


def _is_foreign(sentence: str, language: str) -> bool:
    found = [word for word in _WORD.findall(sentence.lower()) if word not in _OF_BOTH]
    foreign = sum(word in _COMMON_GERMAN or word in _translations() or bool(_LETTER.search(word)) for word in found)
    english = sum(word in _COMMON_ENGLISH for word in found)
    return foreign > english if foreign != english else language == "de"


def _translation(word: str) -> str | None:
    stems = () if _LOOKALIKES.fullmatch(word) else (word.removesuffix(ending) for ending in _ENDINGS)
    return next(filter(None, map(_translations().get, stems)), None)


@cache
def _translations() -> dict[str, str]:
    rows = (row.split() for row in _GLOSSARY.split("|"))
    return {word: english for english, *others in rows for word in others}
