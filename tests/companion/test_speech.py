"""The tests that need a model run where SOULCHAIN_TEST_WHISPER names the folder that whisper.py has made."""

import os

import psutil
import pytest

from soulchain import UserError
from soulchain.companion.speech import ears, open_ears
from tests.companion.whisper import voice_note


async def test_with_no_model_the_error_names_the_command():
    with pytest.raises(UserError, match='"soulchain speech use"'):
        await open_ears("").transcribe(b"OggS")


async def test_a_real_opus_note_is_transcribed_by_a_process_that_then_ends(whisper):
    note, before = voice_note("Please remind me to water the garden tomorrow."), psutil.Process().children()
    assert note.startswith(b"OggS")
    assert b"OpusHead" in note
    assert "water the garden" in (await open_ears(whisper).transcribe(note)).lower()
    assert set(psutil.Process().children()) <= set(before)


async def test_silence_gives_no_made_up_words(whisper):
    with pytest.raises(UserError, match="No speech"):
        await open_ears(whisper).transcribe(voice_note(silence_s=2))


async def test_a_playlist_is_no_recording(whisper, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.ogg").write_bytes(voice_note("This is private."))
    with pytest.raises(UserError, match="unknown format"):
        await open_ears(whisper).transcribe(b"ffconcat version 1.0\nfile private.ogg\n")


async def test_a_note_that_is_too_long_is_refused(whisper, monkeypatch):
    monkeypatch.setattr(ears, "DURATION_S_MAX", 1)
    with pytest.raises(UserError, match="Send it in parts"):
        await open_ears(whisper).transcribe(voice_note(silence_s=2))


async def test_a_transcriber_that_takes_too_long_is_ended(tmp_path, monkeypatch):
    (tmp_path / "stuck.py").write_text("import time; time.sleep(600)")
    monkeypatch.setattr(ears, "_TRANSCRIBER", tmp_path / "stuck.py")
    monkeypatch.setattr(ears, "TIMEOUT_S", 0.5)
    with pytest.raises(UserError, match=r"within 0\.5 s"):
        await open_ears(os.fspath(tmp_path)).transcribe(b"")
    assert not [each for each in psutil.process_iter(["cmdline"]) if str(tmp_path) in (each.info["cmdline"] or ())]
