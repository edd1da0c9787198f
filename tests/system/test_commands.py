"""One pass through the commands that need no node, so that each has run on every system."""

NOTE = "notes/plan é.md"


def test_a_soul_lives_from_init_to_leave(shell, tmp_path):
    laptop, desktop, note = shell("laptop"), shell("desktop"), tmp_path / "soul" / NOTE
    note.parent.mkdir(parents=True)
    note.write_bytes(b"- dig\n- the secret\n")
    token = laptop.ask("init", tmp_path / "soul")["token"]
    laptop.run("snapshot", "first")
    note.write_bytes(b"- dig\n- the secret\n- sow\n")
    assert "+- sow" in laptop.run("diff", note, "--snapshot", "first")
    assert "- sow" in laptop.run("blame", note.relative_to(tmp_path / "soul"))
    laptop.run("restore", NOTE, "--snapshot", "first", "--yes")
    laptop.run("forget", "the secret", "--yes")
    assert note.read_bytes() == b"- dig\n" and NOTE in laptop.run("log")

    laptop.run("remember", "Zoë keeps bees.")
    laptop.run("graph", "add", "Zoë", "keeps bees", "--type", "person")
    assert "bees" in laptop.run("recall", "Zoë") and "bees" in laptop.run("context")
    laptop.run("export", tmp_path / "wren.soul")
    laptop.run("fork", "twin", tmp_path / "twin")
    laptop.run("import", tmp_path / "wren.soul", "--soul", "twin")
    assert (tmp_path / "twin" / NOTE).read_bytes() == b"- dig\n"

    laptop.run("bundle", "create", tmp_path / "all.bundle")
    desktop.run("join", tmp_path / "copy", stdin=token)
    desktop.run("bundle", "apply", tmp_path / "all.bundle")
    assert (tmp_path / "copy" / NOTE).read_bytes() == b"- dig\n"

    laptop.run("rotate", "--yes")
    laptop.run("verify")
    assert laptop.ask("token")["token"] != token and laptop.run("cat", NOTE) == "- dig\n"
    (store := laptop.home / "souls/default/store.db").write_bytes(store.read_bytes()[:-4096])
    laptop.attempt("verify", "--repair", "--alone")
    laptop.run("verify")
    laptop.run("leave", "--yes", "--force", "--timeout", "0", "--listen", "/ip4/127.0.0.1/tcp/0")
    assert not store.parent.exists() and note.read_bytes() == b"- dig\n"
