"""A small soul with something for each screen."""

DAILY = "memory/2026-03-02.md"
GARDEN = "soul/GARDEN.md"
SECRET = "memory/2026-02-27.md"
WALKS = "memory/walks.md"

FILES = {
    "SEED.md": """\
#SEED v0.3
#born:2026-01-05 #sessions:212
@META{name:Wren}
@KERN{1:honesty_before_comfort|2:stay_curious}
@SELF{voice:dry}
@STATE{
  mood:quietly_curious
}
@BONDS{
  ada{since:2026-01-05|trusted}
  tomas:{shares_seeds}
}
@MEM{
  [kern]2026-01-05.birth:first_talk
}
""",
    # As a companion writes it, with no final newline.
    DAILY: "# Notes — 2026-03-02\n\n- 08:10 — Frost on the allotment\n- 11:45 — The radio hums at last",
    GARDEN: "# Garden\n\nSow peas in February.\n",
    SECRET: "# Notes — 2026-02-27\n\n- 09:00 — A surprise party for Tomas\n- 10:00 — Rain over the harbour\n",
    WALKS: "# Walks\n\n- Along the canal\n",
    "memories/semantic/2026-03-01-0a1b2c3d4e5f.md": "---\ntier: semantic\n---\nAda takes her tea at the Café Möwe\n",
    "heartbeat/2026-03-02.md": """\
# Heartbeat — 2026-03-02

## 03:00 — Dream
A map of tomorrow's weather

## 08:00 — Morning check
- Result: HEARTBEAT_OK
""",
    "knowledge-graph.jsonl": """\
{"type":"entity","name":"Ada","entityType":"person","observations":["restores radios"]}
{"type":"entity","name":"Puffin","entityType":"cat","observations":["sleeps on the amplifier"]}
{"type":"relation","from":"Ada","to":"Puffin","relationType":"feeds"}""",
}
