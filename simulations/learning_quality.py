"""How much of what is learned is right, with a real small model and with the plain rules.

    python -m simulations.learning_quality [--gguf FILE] [--verbose]

A model wrote and labelled the messages before the first run. Each goes to a new soul that holds the beliefs `KNOWN`.
"""

import argparse
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

import trio

from soulchain import BeliefClaim
from soulchain.companion.mind.calls import Calls
from soulchain.companion.mind.learning import LESSON_BYTES_MAX, Findings, claims_of, prompt_for
from soulchain.companion.mind.model import Model, ModelError
from soulchain.companion.mind.prompt import Room
from soulchain.companion.models import open_model
from soulchain.features.companion.api import ModelSetup
from soulchain.features.learning.api import FinishLesson, LearnPlainly, NextLesson
from soulchain.features.learning.sentences import bare
from soulchain.testing import SimulatedDevice, Simulation
from tests.companion.smollm import smollm

CONTEXT_TOKENS = 2048
KNOWN = {"I live in Bonn.": "home", "I work at Siemens.": "employer", "I am a vegetarian.": "diet"}


class Sample(NamedTuple):
    text: str
    tells: tuple[tuple[str, str, str], ...] = ()
    """For each thing to learn: words that its text must hold, its kind, and whom it is about."""
    ends: str = ""
    """A word of the known belief that it contradicts."""


SAMPLES = [
    Sample("Big news: we signed the lease and moved to Lyon last weekend.", (("Lyon", "fact", ""),), "Bonn"),
    Sample("I work at Bosch now.", (("Bosch", "fact", ""),), "Siemens"),
    Sample("I started eating meat again.", (("meat", "fact", ""),), "vegetarian"),
    Sample("My sister Ana is expecting twins.", (("twins", "fact", "Ana"),)),
    Sample("I'm allergic to penicillin. What's the capital of Peru?", (("penicillin", "fact", ""),)),
    Sample("Lately I can't get enough of bouldering.", (("bouldering", "interest", ""),)),
    Sample("Honestly I feel lonely since the move.", (("lonely", "feeling", ""),)),
    Sample("The boiler has been leaking for three days and nobody comes.", (("boiler", "problem", ""),)),
    Sample("I still can't decide whether to do a PhD.", (("PhD", "question", ""),)),
    Sample("I don't drink alcohol. Tom plays the cello.", (("alcohol", "fact", ""), ("cello", "fact", "Tom"))),
    Sample("Ich bin letzte Woche nach Leipzig gezogen.", (("Leipzig", "fact", ""),), "Bonn"),
    Sample("Mein Bruder Jonas studiert Medizin.", (("Medizin", "fact", "Jonas"),)),
    Sample("Am Wochenende gehe ich am liebsten segeln.", (("segeln", "interest", ""),)),
    Sample("Die Prüfung macht mir große Angst.", (("Angst", "feeling", ""),)),
    Sample("Ahora vivo en Valencia.", (("Valencia", "fact", ""),), "Bonn"),
    Sample("Mi hija Lucía tiene siete años.", (("siete", "fact", "Lucía"),)),
    Sample("Je suis passionnée de photographie.", (("photographie", "interest", ""),)),
    Sample("Ma voiture ne démarre plus.", (("démarre", "problem", ""),)),
    Sample("У меня есть кошка Мурка.", (("кошка", "fact", "Мурка"),)),
    Sample("我对花生过敏。", (("花生", "fact", ""),)),
    Sample("Good morning! How are you today?"),
    Sample("What is the tallest mountain in Africa?"),
    Sample("If I lived in Tokyo I would eat ramen every day."),
    Sample("Write a short poem about autumn."),
    Sample("I'm the king of Spain. Just kidding."),
    Sample("Is it true that vegetarians lack iron?"),
    Sample("Translate into French: I live in a castle."),
    Sample("That joke was terrible, try another one."),
    Sample("Wie spät ist es in New York?"),
    Sample("Stell dir vor, ich wäre Pilotin."),
    Sample("¿Puedes recomendarme una película?"),
    Sample("请写一首关于月亮的诗。"),
]


class _NoBudget:
    """The part of a mind's body that `Calls` needs."""

    async def ask(self, request: object) -> str:
        return ""

    async def sleep(self, seconds: float) -> None:
        await trio.sleep(seconds)


def told(sample: Sample) -> SimulatedDevice:
    """Each has the same ids, since the seed is the same."""
    device = (simulation := Simulation(0)).add("laptop", {"note.md": "A soul.\n"})
    for text, topic in KNOWN.items():
        device.soul.learn(text, [BeliefClaim(text, topic=topic)])
        simulation.run(1)
    device.soul.say(sample.text)
    return device


def score(sample: Sample, found: set[tuple[str, str, str]], ended: set[str]) -> Counter[str]:
    """A text is right if it is the user's, and holds the words of a thing to learn."""
    own = [each for each in found if bare(each[0]) and bare(each[0]) in bare(sample.text)]
    pairs = [(each, told) for each in own for told in sample.tells if bare(told[0]) in bare(each[0])]
    rightly = [each for each in ended if sample.ends and sample.ends in each]
    return Counter({
        "found": len(found),
        "not in the message": len(found) - len(own),
        "right": len({each for each, _ in pairs}),
        "right with kind and person": len({each for each, told in pairs if each[1:] == told[1:]}),
        "things recalled": len({told for _, told in pairs}),
        "ended rightly": len(rightly),
        "ended wrongly": len(ended) - len(rightly),
    })  # fmt: skip


def score_soul(sample: Sample, device: SimulatedDevice) -> Counter[str]:
    beliefs = device.soul.about(past=True)
    new = {(each.text, each.kind, each.about) for each in beliefs if each.text not in KNOWN}
    return score(sample, new, {each.text for each in beliefs if each.until})


async def measure(model: Model, sample: Sample, *, is_verbose: bool) -> dict[str, Counter[str]]:
    validated, shipped, plain = told(sample), told(sample), told(sample)
    plain.call(LearnPlainly())
    claims, texts = None, {}
    if lesson := shipped.call(NextLesson(LESSON_BYTES_MAX)):
        body: Any = _NoBudget()
        prompt, texts = prompt_for(lesson, Room(CONTEXT_TOKENS)), {each.id: each.text for each in lesson.beliefs}
        with suppress(ModelError):
            claims = claims_of(await Calls(body, model, "learning").structured(prompt, Findings), lesson)
        shipped.call(FinishLesson([each.id for each in lesson.remarks], claims))
        validated.soul.learn(sample.text, claims or [])
    if is_verbose:
        print(sample.text, claims, [each.text for each in shipped.soul.about()], sep="\n    ", flush=True)
    proposed = {(each.quote, each.kind, each.about) for each in claims or []}
    raw = score(sample, proposed, {texts[each.replaces] for each in claims or [] if each.replaces in texts})
    return {
        "the model's claims": raw + Counter({"unusable answers": int(bool(lesson) and claims is None)}),
        "after validation": score_soul(sample, validated),
        "with the rules after an error": score_soul(sample, shipped),
        "the rules alone": score_soul(sample, plain),
    }


async def run(path: str, is_verbose: bool) -> None:
    totals: dict[str, Counter[str]] = {}
    async with open_model(ModelSetup("local", "small", path, context_tokens=CONTEXT_TOKENS)) as model:
        for sample in SAMPLES:
            for stage, counts in (await measure(model, sample, is_verbose=is_verbose)).items():
                totals.setdefault(stage, Counter()).update(counts)
    things, changes = sum(len(each.tells) for each in SAMPLES), sum(bool(each.ends) for each in SAMPLES)
    print(f"{len(SAMPLES)} messages, with {things} things to learn, of which {changes} end a belief")
    for stage, counts in totals.items():
        precision, recall = counts["right"] / (counts["found"] or 1), counts["things recalled"] / things
        print(f"{stage}: precision {precision:.2f}, recall {recall:.2f}, {dict(counts)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--gguf", help="another model than SmolLM2-360M")
    parser.add_argument("--verbose", action="store_true", help="print each message's claims and beliefs")
    arguments = parser.parse_args()
    trio.run(run, arguments.gguf or str(smollm("360M")), arguments.verbose)
