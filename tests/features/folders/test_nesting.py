"""One soul's folder inside another's."""

import os

import pytest

from simulations.processes import Folder
from soulchain import Soul, UserError


@pytest.fixture
def outer(tmp_path):
    Soul.init(tmp_path / "outer", home=tmp_path / "outer home").close()
    return Folder(tmp_path / "outer")


def test_no_way_in_puts_a_soul_inside_another(outer, tmp_path):
    inner, home, before = outer.folder / "deep/inner", tmp_path / "new home", outer.tree()
    (link := tmp_path / "link").symlink_to(outer.folder)
    with Soul.init(tmp_path / "apart", home=tmp_path / "apart home") as apart:
        for attempt in (
            lambda: Soul.init(inner, home=home),
            lambda: Soul.init(link / "inner", home=home),
            lambda: Soul.join(apart.token(), inner, home=home),
            lambda: apart.attach_folder("main", inner),
            lambda: apart.fork("twin", inner, home=home),
        ):
            with pytest.raises(UserError, match="another soul's folder"):
                attempt()
    assert outer.tree() == before and not (outer.folder / "deep").exists() and not list(home.rglob("store.db"))


def test_a_directory_that_the_outer_soul_leaves_out_can_be_a_soul(outer, tmp_path):
    outer.write(".soulignore", "deep/\n")
    Soul.init(outer.folder / "deep/inner", home=tmp_path / "new home").close()
    with Soul.open(home=tmp_path / "outer home") as soul:
        assert soul.files() == [".soulignore", "SEED.md"]


def test_a_new_directory_is_searched_for_other_folders_only_once(house, monkeypatch):
    laptop, walked, walk = house.add("laptop"), [], os.walk
    monkeypatch.setattr(os, "walk", lambda top: walked.append(top) or walk(top))
    laptop.soul.add_folder(work := Folder(house.root / "work").folder, "work")
    Soul.join(house.token, joined := Folder(house.root / "joined").folder, home=house.root / "new home").close()
    assert walked == [work, joined]
