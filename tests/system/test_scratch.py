import subprocess
import sys
import tempfile

from soulchain.system.scratch import scratch_folder

HOLD = """
from soulchain.system.scratch import scratch_folder
with scratch_folder() as folder:
    (folder / "bundle").touch()
    print(flush=True)
    input()
"""


def test_what_a_killed_process_left_goes_and_what_a_live_one_holds_stays(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", HOLD], **pipes) as holder:
        assert holder.stdout.readline()
        with scratch_folder():
            (bundle,) = tmp_path.glob("*/bundle")
        holder.kill()
    assert bundle.exists()
    with scratch_folder():
        assert not bundle.parent.exists()
