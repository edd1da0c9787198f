"""The child process of `ears`: it reads a recording from standard input, and prints its text or a fault as JSON."""

import io
import json
import sys
from pathlib import Path
from typing import Any

SAMPLES_PER_S = 16_000
# FFmpeg guesses a format from the content, and some formats are playlists that make it open files or addresses.
FORMATS = "ogg,mp3,mov,wav,matroska,flac"


def transcribe(folder: Path, duration_s_max: int, audio: bytes) -> dict[str, str]:
    try:
        import av
        from faster_whisper import WhisperModel
    except ImportError:
        return {"fault": "extra"}
    if not (folder / "tokenizer.json").is_file():  # faster-whisper would look for one online
        return {"fault": "model"}
    try:
        model = WhisperModel(str(folder), device="cpu", compute_type="int8")
    except Exception:  # noqa: BLE001 (the tokenizer raises plain ones)
        return {"fault": "model"}
    try:
        samples = _decoded(audio, duration_s_max * SAMPLES_PER_S)
    except (av.FFmpegError, IndexError, ValueError):
        return {"fault": "audio"}
    if len(samples) > duration_s_max * SAMPLES_PER_S:
        return {"fault": "long"}
    # Whisper makes up words for silence, and can repeat a phrase without end if it reads its own output.
    segments, _ = model.transcribe(samples, vad_filter=True, condition_on_previous_text=False)
    return {"text": "".join(segment.text for segment in segments).strip()}


def _decoded(audio: bytes, samples_max: int) -> Any:
    """It stops just past the limit: a small file can hold hours, whatever its header says."""
    import av
    import numpy as np

    resampler, pieces, count = av.AudioResampler("flt", "mono", SAMPLES_PER_S), [], 0
    with av.open(io.BytesIO(audio), "r", options={"format_whitelist": FORMATS}, metadata_errors="ignore") as container:
        for frame in container.decode(audio=0):
            frame.pts = None
            for resampled in resampler.resample(frame):
                pieces.append(resampled.to_ndarray()[0])
                count += resampled.samples
            if count > samples_max:
                break
    return np.concatenate(pieces)


if __name__ == "__main__":
    print(json.dumps(transcribe(Path(sys.argv[1]), int(sys.argv[2]), sys.stdin.buffer.read())))
