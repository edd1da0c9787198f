"""Scripts for upkeep's three calls, whose schemas have the titles in `TITLES`."""

import json

TITLES = ("CoreMemories", "Reflection", "SeedRewrite")


def work_of(prompt):
    """One of `TITLES`, or None for any other call."""
    title = (prompt.schema or {}).get("title")
    return title if title in TITLES else None


def items_of(prompt, *kinds):
    """[{"number", "day", "kind", "text"}]. A kind is "episode", "core memory", or that of a belief."""
    items = json.loads(prompt.utterances[-1].text)["items"]
    return [each for each in items if not kinds or each["kind"] in kinds]


def line(text, *items, topic=None):
    """Only a line of `rewrite` has a topic."""
    return {"sources": [each["number"] for each in items], "text": text} | ({"topic": topic} if topic else {})


def memories(*lines):
    return json.dumps({"memories": lines})


def reflection(**parts):
    return json.dumps({part: parts.get(part, []) for part in ("patterns", "relationships", "goals", "connections")})


def rewrite(state=(), memories=()):
    return json.dumps({"state": list(state), "memories": list(memories)})


def gist(item):
    return " ".join(item["text"].rpartition(": ")[2].split()[:10])


def faithful(prompt):
    """A model that keeps to what it is given."""
    first, *_, last = items_of(prompt) * 2
    match work_of(prompt):
        case "CoreMemories":
            return memories(line(f"They said: {gist(first)}", first))
        case "Reflection":
            both, one = [line(f"{gist(first)} and {gist(last)}", first, last)], [line(gist(last), last)]
            return reflection(patterns=both, relationships=one, goals=one, connections=both)
    cores = items_of(prompt, "core memory")[:3]
    state = [line("curious", last, topic="mood"), line(gist(last), last, topic="focus")]
    return rewrite(state, [line(gist(each), each, topic="life") for each in cores])


def inventing(prompt, text="The person owns a yacht in Monaco"):
    """A model that cites real items for what they do not say."""
    items = items_of(prompt)[:2]
    match work_of(prompt):
        case "CoreMemories":
            return memories(line(text, *items))
        case "Reflection":
            return reflection(patterns=[line(text, *items)], goals=[line(text, *items)])
    return rewrite([line(text, *items, topic="focus")], [line(text, *items, topic="life")])
