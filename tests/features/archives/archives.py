"""Small .soul archives, built and read without soulchain's own code."""

import json
import zipfile


def entry(id_, content, kind="semantic", **fields):
    return {"id": id_, "type": kind, "content": content, "created_at": "2026-03-02T08:30:00.123456", **fields}


def wren():
    """Holds something unknown, or unusual, in each place that can."""
    core = {"persona": "Calm and direct.\n", "human": "Ada, engineer"}
    somatic = {"valence": 0.123456789, "arousal": 0.5, "label": "joy", "hue": 3}
    return {
        "manifest.json": {"format_version": "1.1.0", "soul_id": "did:soul:wren-1", "soul_name": "Wren", "odd": [1]},
        "soul.json": {"identity": {"did": "did:soul:wren-1", "name": "Wren", "odd": 10**30}, "core_memory": core},
        "memory/core.json": core | {"odd": None},
        "memory/episodic.json": [
            entry("e2", "User: I saw a heron in Tromsø.\nAgent: Lovely.", "episodic", somatic=somatic),
            entry("e1", "  ---\r\ntier: core\n---\n茶 \u2028 🍵\n\n", "episodic", created_at="2026-03-01T23:00:00Z"),
        ],
        "memory/semantic.json": [
            entry("s1", 'The gate code is "plum 4471".', abstract='The gate code is "plum 44', importance=9),
            entry("s2", "Ada lives in Bergen.", superseded_by="s3", confidence=0.7000000001),
            entry("s3", "Ada lives in Tromsø.", overview="Where she lives", Odd={"deep": ["x\ny", None]}),
            {"type": "semantic", "content": "An entry with no id."},
            entry("s4", " "),
        ],
        "memory/social.json": [entry("r1", "Mira is Ada's sister.", "social")],
        "memory/custom_layers.json": {"recipes": [entry("c1", "Cardamom cake needs an hour.")], "empty": []},
        "memory/graph.json": {
            "entities": {"Ada": "person", "Puffin": "boat"},
            "edges": [
                {"source": "Ada", "target": "Puffin", "relation": "owns", "metadata": {"price": 1.5}},
                {
                    "source": "Ada",
                    "target": "Bergen",
                    "relation": "in",
                    "valid_from": "2020-01-01",
                    "valid_to": "2025-01-01",
                },
            ],
            "odd": True,
        },
        "keys/public.key": bytes(range(32)),
        "extras/portrait.bin": b"\0\xff" * 50,
        "extras/half.json": {"text": "cut \ud83d"},
        "extras/broken.json": b"{",
    }


def pack(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, value in members.items():
            archive.writestr(name, value if isinstance(value, bytes) else json.dumps(value))
    return path


def unpack(path):
    """Without the two fields that describe one export."""
    with zipfile.ZipFile(path) as archive:
        members = {name: _parsed(archive.read(name)) for name in archive.namelist()}
    del members["manifest.json"]["exported"], members["manifest.json"]["encrypted"]
    return members


def _parsed(content):
    try:
        return json.loads(content)
    except ValueError:
        return content
