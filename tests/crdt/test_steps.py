from soulchain_crdt.stale import step_between


def test_an_append_gives_the_same_step_with_and_without_the_shortcut():
    older = "# Log\n\n1. one\n  - two\n"
    length = step_between("a.md", "", older, "peer").length
    for tail in ("", "\n", "2. three\n", "A long sentence that goes on. " * 8, "- no line end"):
        newer = older + tail
        assert step_between("a.md", older, newer, "peer", length) == step_between("a.md", older, newer, "peer")
