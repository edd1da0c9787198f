from soulchain import BeliefClaim, Soul


def test_it_lists_corrects_and_withdraws(shell, tmp_path):
    laptop = shell("laptop")
    laptop.run("init", tmp_path / "soul")
    assert "Nothing is believed yet" in laptop.run("about")
    with Soul.open(home=laptop.home) as soul:
        said = "I live in Bonn and my aunt Ida keeps \x1b[2J bees."
        soul.learn(said, [BeliefClaim("I live in Bonn"), BeliefClaim("aunt Ida keeps", about="Ida")])
    listed = laptop.run("about")
    assert listed.startswith("You\n") and "\nIda\n" in listed and "\x1b" not in listed
    assert "your words: I live in Bonn and my aunt" in listed
    (home,) = laptop.ask("about", "home")["beliefs"]

    assert "in place of: I live in Bonn" in laptop.run("about", "--correct", home["id"], "I live in Lyon.")
    (new,) = laptop.ask("about", "Lyon")["beliefs"]
    assert f"--correct {home['id']}" in laptop.run("about", "--withdraw", new["id"])
    assert "Nothing is believed about home" in laptop.run("about", "home")
    assert [each["ending"] for each in laptop.ask("about", "home", "--past")["beliefs"]] == ["replaced", "withdrawn"]

    assert "shows the ids" in laptop.refusal("about", "--withdraw", "nonsense")
    assert "in quotes" in laptop.attempt("about", "--correct", home["id"], "I", "live", "here").stderr
