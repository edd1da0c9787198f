"""Facts of a life that change, and the words that people use for each. A change seldom repeats the words of the fact.

"I live in Bonn" and "I moved to Lyon" share no word, but a topic.
"""

from functools import cache

from soulchain.features.memory.words import Analyzer

_TOPICS = {
    "en": {
        "home": "live move relocate resident address apartment flat hometown",
        "work": "work job employer employ career quit resign fired hired retire promoted unemployed",
        "partner": "boyfriend girlfriend partner husband wife fiance dating married divorce separated single breakup",
        "diet": "vegetarian vegan pescatarian diet meat",
        "vehicle": "car drive",
        "medicine": "medication medicine pill dose prescribed tablet",
        "study": "study university college graduate degree major",
        "name": "name nickname",
        "smoking": "smoke smoker cigarette",
    },
    "de": {
        "home": "wohne wohnt wohnhaft Wohnung Wohnort umgezogen gezogen ziehe Umzug lebe lebt Adresse",
        "work": "arbeite arbeitet Arbeit Job Stelle Arbeitgeber Beruf gekündigt entlassen eingestellt Rente befördert",
        "partner": "Freund Freundin Partner Partnerin Ehemann Ehefrau verlobt verheiratet geheiratet geschieden "
        "getrennt Single",
        "diet": "Vegetarier Vegetarierin vegetarisch Veganer Veganerin vegan Diät Fleisch",
        "vehicle": "Auto Wagen fahre",
        "medicine": "Medikament Tablette Pille Dosis verschrieben",
        "study": "studiere studiert Studium Uni Universität Abschluss",
        "name": "Name heiße Spitzname nenn",
        "smoking": "rauche Rauchen Raucher Zigarette",
    },
}


@cache
def topics_for(language: str) -> list[frozenset[str]]:
    """The terms of each topic. People speak both languages to an agent, whatever its folder's is."""
    analyzer = Analyzer(language)
    return [analyzer.content_terms(cue_words(name)) for name in _TOPICS["en"]]


def cue_words(topic: str) -> str:
    """In both languages."""
    return " ".join(each[topic] for each in _TOPICS.values())
