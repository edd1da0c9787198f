"""Scripts for the call by which the companion learns. Its schema has the title "Findings"."""

import json


def is_lesson(prompt):
    return bool(prompt.schema) and prompt.schema.get("title") == "Findings"


def lesson_of(prompt):
    """{"known": [{"number", "kind", "about", "topic", "text"}], "remarks": [{"number", "text"}]}"""
    return json.loads(prompt.utterances[-1].text)


def finding(quote, kind="fact", *, about="", relation="", topic="", replaces=0, repeats=0):
    labels = {"about": about, "relation": relation, "topic": topic}
    return {"quote": quote, "kind": kind, **labels, "replaces": replaces, "repeats": repeats}


def answer(*findings):
    return json.dumps({"findings": findings})


def understanding(meanings):
    """A model that knows these sentences: {sentence: the arguments of `finding`}.

    There, `replaces` and `repeats` are words of the belief or earlier remark that is meant. Without them, a sentence
    replaces the latest one that has the same `about` and `topic`.
    """

    def number_of(words, earlier):
        return next((each["number"] for each in reversed(earlier) if words and words in each["text"]), 0)

    def script(prompt):
        lesson, findings = lesson_of(prompt), []
        earlier = lesson["known"]
        for remark in lesson["remarks"]:
            for sentence, meaning in meanings.items():
                if sentence in remark["text"]:
                    found = finding(sentence, **meaning)
                    matter = found["about"], found["topic"]
                    rivals = [each for each in earlier if found["topic"] and (each["about"], each["topic"]) == matter]
                    rival = rivals[-1]["number"] if rivals and not {"replaces", "repeats"} & meaning.keys() else 0
                    found["replaces"] = number_of(found["replaces"], earlier) or rival
                    found["repeats"] = number_of(found["repeats"], earlier)
                    findings.append(found)
                    earlier.append({**found, "number": remark["number"], "text": sentence})
        return answer(*findings)

    return script
