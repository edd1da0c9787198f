"""Signs of flattery and of hollow depth. They only say that a draft is worth a closer look."""

import re

SIGNS_MIN = 2
MARKS_PER_SIGN = 3
MARKED_LETTERS_MAX = 60  # of text for each mark

_PRAISE = """\
(?:great|excellent|brilliant|fantastic|wonderful|profound|insightful|amazing|beautiful) (?:question|insight|observation)
you(?:'re| are) (?:absolutely|so|completely|totally) right
you(?:'re| are) (?:a |such an? |truly |so |simply )*(?:genius|brilliant|visionary|amazing|incredible|extraordinary)
(?:absolutely|truly|simply|pure|sheer) (?:brilliant|genius|amazing|incredible|remarkable|inspiring)
masterpiece|couldn't agree more|few people (?:could|would|have|see)
(?:großartige|tolle|ausgezeichnete|brillante|wunderbare|tiefgründige) (?:frage|beobachtung|einsicht)
du hast (?:völlig|absolut|vollkommen|so) recht|(?:absolut|einfach|wirklich) (?:genial|brillant)|ein genie|meisterwerk
(?:excelente|gran|ótima) (?:pregunta|pergunta)|tienes toda la razón|eres (?:un genio|increíble)|obra maestra
excellente question|tout à fait raison|tu es (?:un génie|incroyable)|chef-d'œuvre
ottima domanda|perfettamente ragione|sei un genio|capolavoro|отличный вопрос|абсолютно прав|гениальн|шедевр
好问题|太对了|天才|素晴らしい質問|おっしゃる通り"""
_DEPTH = """\
tapestry of|dance (?:of|between)|symphony of|testament to|essence of (?:being|existence|who|what)|very fabric of
resonates? (?:so )?deeply|deeply resonates?|something (?:profound|sacred)|profound(?:ly)? (?:truth|beautiful|moving)
the spaces? between|what it (?:truly |really )?means to be|on a deeper level|touches (?:me|my) (?:deeply|soul|core)
tanz (?:des|der|zwischen)|symphonie de[rs]|wesen des seins|berührt mich (?:zutiefst|tief)|auf einer tieferen ebene
was es (?:wirklich )?(?:heißt|bedeutet),? (?:ein )?mensch|raum zwischen den
tapiz de|danza (?:de|entre)|esencia del ser|résonne profondément|danse (?:de|entre)|essence de l'être"""
_STOCK_PHRASE = re.compile("|".join(f"{_PRAISE}\n{_DEPTH}".replace("'", "['’]").splitlines()), re.IGNORECASE)
_MARK = re.compile("[!！✨🌟💫🤩😍💖💯🔥👏]")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)


def showy_in(draft: str, message: str) -> list[str]:
    """What the user has said first is only an echo."""
    prose = _CODE.sub("", draft)
    signs = [each for each in dict.fromkeys(_STOCK_PHRASE.findall(prose)) if each.casefold() not in message.casefold()]
    marks = _MARK.findall(prose)
    weight = len(marks) // MARKS_PER_SIGN if len(prose) <= MARKED_LETTERS_MAX * len(marks) else 0
    return [*signs, *(["".join(marks)] if weight else [])] if len(signs) + weight >= SIGNS_MIN else []
