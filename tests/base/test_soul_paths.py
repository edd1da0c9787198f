import pytest

from soulchain.base import soul_paths
from soulchain.sync.catalog import top_of
from soulchain.sync.folder.paths import RefusedError, check_path


@pytest.mark.parametrize("path", ["work:/a.md", "@work/a.md", "work/a.md", "work:a.md"])
def test_no_path_on_a_disk_is_taken_for_one_in_another_folder(path):
    check_path(path)
    assert soul_paths.split(path) == ("main", path)


@pytest.mark.parametrize("path", ["main://a.md", "Work://a.md", "work://", "work://../a", "a://b://c", "a/b://c"])
def test_a_file_has_one_spelling(path):
    with pytest.raises(RefusedError):
        check_path(path)


def test_a_plain_path_is_in_the_chosen_folder_and_any_other_says_its_own():
    resolved = [soul_paths.resolve(given, "work") for given in ("a.md", "main://a.md", "home://a.md")]
    assert resolved == ["work://a.md", "a.md", "home://a.md"]


def test_a_directory_takes_in_nothing_of_another_folder():
    paths = ["work/a.md", "work:/a.md", "work://a.md", "work://work/a.md"]
    tops = ["work", "work:", "work://", "work://work/", "main://", "."]
    assert [[path for path in paths if soul_paths.is_under(path, top_of(top))] for top in tops] == [
        ["work/a.md"],
        ["work:/a.md"],
        ["work://a.md", "work://work/a.md"],
        ["work://work/a.md"],
        ["work/a.md", "work:/a.md"],
        paths,
    ]
