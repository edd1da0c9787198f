import pytest


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path.resolve() / "project").mkdir()
    (folder / "server.conf").write_text("port = 80\ntimeout = 3\n")
    return folder
