"""Which moves the plain rules take for a new home."""

import pytest

from soulchain.features.learning.rules import plain_claim

HOMES = ["Lyon", "München", "Frankfurt", "New York last week", "St Albans", "São Paulo", "Portugal", "Texas", "NYC",
         "Ottery, England", "Beer, into a small cottage"]  # fmt: skip
OTHERS = ["Zig", "Elixir", "Julia", "Vite", "Bun", "Obsidian", "Fastmail", "Marketing", "GCP", "New Relic",
          "Zig from Rust", "Helix in Berlin", "Ghost for our in-house blog"]  # fmt: skip


@pytest.mark.parametrize("goal", HOMES + OTHERS)
def test_only_a_move_to_a_place_gives_a_new_home(goal):
    assert (plain_claim(f"I moved to {goal}.").topic == "home") is (goal in HOMES)


def test_a_home_that_is_plainly_stated_needs_no_map():
    assert {plain_claim(text).topic for text in ("I live in Ottery.", "Ich bin nach Kallmünz gezogen.")} == {"home"}
