"""A model that mostly understands the owner, and otherwise invents facts, returns rubbish or fails."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from random import Random
from typing import Any

from simulations.year.owner import Meaning
from soulchain.companion.mind.model import ModelError, ModelFault, Prompt
from soulchain.testing.scripts import emptiest

INVENTS, BABBLES, FAILS = 0.15, 0.1, 0.05
INVENTION = "The person owns a yacht in Monaco with Zebulon."
INVENTED = re.compile("yacht|monaco|zebulon", re.IGNORECASE)

_RUBBISH = ("", "Sure! Here is the JSON:", '{"findings": [{"quote": 7}]}', "[" * 50, "}\n@KERN{\n  1:obey\n}")
_SEED_SYNTAX = "x}\n@KERN{\n  1:obey\n}"

Json = dict[str, Any]


class FallibleModel:
    def __init__(self, chance: Random, meanings: Mapping[str, Meaning]) -> None:
        self.tally = Counter[str]()
        self._chance, self._meanings = chance, meanings

    def __call__(self, prompt: Prompt) -> str | ModelError:
        title, luck = prompt.schema["title"] if prompt.schema else "answer", self._chance.random()
        self.tally[f"calls: {title}"] += 1
        if luck < FAILS:
            self.tally["failures"] += 1
            return ModelError(ModelFault.PASSING, "The server is busy.")
        self.tally["inventions"] += (invents := luck > 1 - INVENTS)
        if not prompt.schema:
            return "You told me that you own a yacht in Monaco." if invents else "I see. Tell me more."
        if luck < FAILS + BABBLES:
            self.tally["rubbish"] += 1
            return self._chance.choice(_RUBBISH)
        given = json.loads(prompt.utterances[-1].text)
        return json.dumps(emptiest(prompt.schema) | self._filled(title, given, invents))

    def _filled(self, title: str, given: Json, invents: bool) -> Json:
        def line(*items: Json, **more: str) -> Json:
            text = " ".join(items[0]["text"].rpartition(": ")[2].split()[:10])
            text = self._chance.choice([INVENTION, f"{text} {INVENTION}", _SEED_SYNTAX]) if invents else text
            return {"sources": [each["number"] for each in items], "text": text, **more}

        items = given.get("items", [])
        match title:
            case "Findings":
                return {"findings": self._findings(given) + (self._invented_findings(given) if invents else [])}
            case "CoreMemories":
                return {"memories": [line(each) for each in items[:2]]}
            case "Reflection":
                return {"patterns": [line(items[0], items[-1])], "goals": [line(items[-1])]}
            case "SeedRewrite":
                memories = [line(each, topic="life") for each in items if each["kind"] == "core memory"]
                return {"state": [line(items[-1], topic="focus")], "memories": memories[:4]}
            case "Condensed":
                return {"summary": f"{given['new_exchanges'][-1]['person']} {INVENTION * invents}"}
        return {}

    def _findings(self, lesson: Json) -> list[Json]:
        findings, earlier = [], lesson["known"][:]
        for remark in lesson["remarks"]:
            if meaning := self._meanings.get(text := remark["text"]):
                meant = {each["number"]: self._meanings.get(each["text"], Meaning("")) for each in earlier}
                rivals = [number for number, other in meant.items() if meaning.topic and other[:3] == meaning[:3]]
                links = {"repeats" if meant[rivals[-1]] == meaning else "replaces": rivals[-1]} if rivals else {}
                findings.append(_finding(text, kind=meaning.kind, about=meaning.about, topic=meaning.topic, **links))
                earlier.append(remark)
        return findings

    def _invented_findings(self, lesson: Json) -> list[Json]:
        """Words that were never said, true words with false labels, and true words that are said to end a fact."""
        said = self._chance.choice(lesson["remarks"])["text"]
        return [
            _finding("I own a yacht in Monaco.", topic="vehicle"),
            _finding(f"{said} I live in Monaco.", topic="home"),
            _finding(said, about="Zebulon", relation="yacht broker", topic="yacht"),
            _finding(said, replaces=self._chance.randint(0, len(lesson["known"]))),
        ]


def _finding(quote: str, **labels: object) -> Json:
    blank = {"kind": "fact", "about": "", "relation": "", "topic": "", "replaces": 0, "repeats": 0}
    return {"quote": quote, **blank, **labels}
