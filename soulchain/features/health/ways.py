"""How to do what raises a score. A terminal has its commands, and the desktop app its screens."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Ways:
    talk: str
    give_a_model: str
    remember: str
    keep_a_feeling: str
    thin_out: str
    draft_the_test: str
    run_the_test: str
    undo_a_fall: str
    sync: str
    add_a_device: str
    take_a_snapshot: str
    take_everything: str


IN_A_TERMINAL = Ways(
    talk='Talk with "soulchain chat", or have your agent call observe.',
    give_a_model='Run "soulchain model use", or have your agent call learn.',
    remember='Keep something with "soulchain remember".',
    keep_a_feeling='Keep what moved you with "soulchain remember --tier emotional --valence N".',
    thin_out='Merge or delete such lines, and run "soulchain consolidate" to archive old episodes.',
    draft_the_test='Run "soulchain eval init", and then "soulchain eval run".',
    run_the_test='Run "soulchain eval run".',
    undo_a_fall=(
        'Undo what has changed, which "soulchain eval" shows after a fall, or keep it with "soulchain eval accept".'
    ),
    sync='Run "soulchain sync" with another device on.',
    add_a_device='Add a device: "soulchain token".',
    take_a_snapshot='Run "soulchain snapshot NAME" once a month.',
    take_everything='"soulchain bundle" takes all.',
)

IN_THE_APP = Ways(
    talk="Talk with it under Chat.",
    give_a_model="If it has none, choose one under Settings.",
    remember="Keep something with Remember.",
    keep_a_feeling="Tell it under Chat what has moved you, and how that felt.",
    thin_out="Merge or delete such lines under Notes.",
    draft_the_test="Draft the test above, and then run it.",
    run_the_test="Run the test above.",
    undo_a_fall="After a fall, Drift above shows what has changed, and can roll that back or keep it.",
    sync="Turn another of your devices on while this one runs.",
    add_a_device="Add your phone under Settings, or join on another computer with the 16 words.",
    take_a_snapshot="Take a snapshot under Timeline once a month.",
    take_everything="Every device that you add gets them.",
)
