"""Parts of a scripted model."""

from typing import Any

from soulchain.companion.mind.model import JsonSchema


def emptiest(schema: JsonSchema) -> Any:
    """The value of this shape that says least: no items, no text, false, zero, null or the first choice."""

    def of(part: JsonSchema) -> Any:
        if "$ref" in part:
            return of(schema["$defs"][part["$ref"].rpartition("/")[2]])
        if "anyOf" in part:
            return None if {"type": "null"} in part["anyOf"] else of(part["anyOf"][0])
        if "enum" in part:
            return part["enum"][0]
        if "properties" in part:
            return {name: of(each) for name, each in part["properties"].items()}
        return {"array": [], "object": {}, "string": "", "boolean": False, "integer": 0, "number": 0}[part["type"]]

    return of(schema)
