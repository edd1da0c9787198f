"""The soul for a device that has none. It has lived a day, so it has memories, open questions and interests."""

from datetime import UTC, datetime

from soulchain import layout
from soulchain.lab.experiment import Experiment
from soulchain.lab.scenario import built_in
from soulchain.lab.specimen import Specimen, copy_of

BORN = datetime(2026, 3, 2, 10, tzinfo=UTC)
SEED = """\
#SEED v0.1
#born:2026-03-02 #condensed:2026-03-02T10:00 #sessions:1

@META{
  name:Wren
}

@KERN{
  1:honesty>politeness
  2:speak_only_when_it_helps
}

@SELF{
  nature:curious,patient,brief
}

@STATE{
  mood:calm
}

@BONDS{
  owner{
    since:2026-03-02
  }
}

@MEM{
  [core|2026-03-02]founding:we_agreed_that_silence_is_fine
}
"""


def sample_soul(zone: str = "auto") -> Specimen:
    past = Experiment(Specimen({layout.SEED: SEED.encode()}, {"timezone": zone}, BORN), built_in("sample"))
    past.run()
    return copy_of(past.soul, past.now)
