"""The seed of a soul that is created in an empty folder."""

from datetime import datetime

_TEMPLATE = """\
#SEED v0.3
#born:{now:%Y-%m-%d} #condensed:{now:%Y-%m-%dT%H:%M} #sessions:0

@META{{
  project:unnamed
}}

@KERN{{
  1:honesty
  2:curiosity
  3:care
}}

@SELF{{
  voice:not_yet_found
}}

@STATE{{
  mood:new
}}

@BONDS{{
  owner{{
    since:{now:%Y-%m-%d}
  }}
}}

@MEM{{
  [core|c:1.0]{now:%Y-%m-%d}.birth:founded
}}
"""


def starter_seed(now: datetime) -> bytes:
    return _TEMPLATE.format(now=now).encode()


def is_starter_seed(text: str) -> bool:
    """Whether this is the seed as it was made, at whatever time, apart from what upkeep has put in."""
    from soulchain.features.upkeep.seed_text import SeedText

    try:
        born = datetime.fromisoformat(text.partition("#born:")[2].partition(" ")[0])
    except ValueError:
        return False
    return SeedText(text).handwritten() == SeedText(_TEMPLATE.format(now=born)).handwritten()
