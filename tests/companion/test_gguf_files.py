"""Finding a GGUF file, in a folder or on a hub that the test serves."""

import os
import subprocess
import sys
from hashlib import sha256

import pytest

from soulchain import UserError
from soulchain.companion.models import hub
from soulchain.features.companion.gguf import choose_file, model_file, name_of, projector_of
from tests.companion.fake_openai import FakeServer, Refusal

FILES = [
    "README.md",
    "wren-IQ4_K_M.gguf",
    "wren-Q4_K_M.gguf",
    "wren-Q8_0.gguf",
    "BF16/wren-BF16-00001-of-00002.gguf",
    "BF16/wren-BF16-00002-of-00002.gguf",
    "mmproj-BF16.gguf",
    "mmproj-F16.gguf",
]
DOWNLOAD = """
import sys
from soulchain.base.errors import UserError
from soulchain.companion.models.hub import download
for name in sys.argv[1:]:
    try:
        print(download(name))
    except UserError as error:
        print(error)
"""


class FakeHub(FakeServer):
    def __init__(self):
        super().__init__()
        self.routes["/api/models/made/up/tree/main"] = [
            {"type": "file", "path": name, "size": 1, "oid": "0"} for name in FILES
        ]
        for name in FILES:
            content = b"GGUF" + name.encode()
            headers = {"X-Repo-Commit": "1" * 40, "ETag": sha256(content).hexdigest()}
            self.routes[f"/made/up/resolve/main/{name}"] = Refusal(200, content, headers)

    def _answer(self, request):
        return Refusal(404)


@pytest.mark.parametrize(("variant", "chosen"), [("", 2), ("q8_0", 3), ("wren-Q8_0.gguf", 3), ("BF16", 4)])
def test_a_variant_names_one_file(variant, chosen):
    assert choose_file(FILES, variant, "there") == FILES[chosen]


def test_an_unknown_variant_is_answered_with_the_choices():
    with pytest.raises(UserError, match=r"Say which file.*wren-Q8_0\.gguf"):
        choose_file(FILES, "Q2_K", "there")


def test_a_projector_is_used_only_beside_a_single_model(tmp_path):
    for name in ("wren-00001-of-00002.gguf", "wren-00002-of-00002.gguf", "mmproj-F16.gguf"):
        (tmp_path / name).write_bytes(b"GGUF")
    model = model_file(str(tmp_path))
    assert (model.name, name_of(model)) == ("wren-00001-of-00002.gguf", "wren")
    assert projector_of(model) == tmp_path / "mmproj-F16.gguf"
    (tmp_path / "other.gguf").write_bytes(b"GGUF")
    assert projector_of(model) is None


def test_a_path_is_not_taken_for_a_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models/wren").mkdir(parents=True)
    names = ["models/wren", "models/misspelt.gguf", "./a/b", "/a/b", "made/up", "made/up:wren.gguf", hub.DEFAULT]
    assert list(filter(hub.is_on_hub, names)) == names[4:]


@pytest.mark.slow
def test_a_download_brings_every_part_and_serves_offline(tmp_path):
    def download(*names, **more):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": server.address, "HF_HOME": str(tmp_path / "hub"), **more}
        command = [sys.executable, "-c", DOWNLOAD, *names]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout.splitlines()

    with FakeHub() as server:
        path, refusal = download("made/up:BF16", "made/down")
        assert "Cannot fetch made/down (the hub answered 404)" in refusal
        fetched = {each.name for each in (tmp_path / "hub").rglob("*.gguf")}
        assert fetched == {"wren-BF16-00001-of-00002.gguf", "wren-BF16-00002-of-00002.gguf", "mmproj-F16.gguf"}
        assert model_file(path).read_bytes() == b"GGUF" + FILES[4].encode()
        server.received.clear()
        assert download("made/up:BF16", HF_HUB_OFFLINE="1") == [path] and not server.received


@pytest.mark.slow
def test_a_download_tells_its_bytes(tmp_path):
    with FakeHub() as server:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": server.address, "HF_HOME": str(tmp_path)}
        command = [sys.executable, "-c", "from soulchain.companion.models import hub; hub.download('made/up', print)"]
        told = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    assert told.splitlines() == ["20 20", "19 19"]
