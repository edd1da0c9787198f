"""FFmpeg, for the tests of recordings. `make FORMAT CODEC` prints a tagged recording, and `hear` reads one."""

import io
import json
import sys

import av
import numpy as np

RATE, SECONDS = 48_000, 2
TAGS = {"title": "Harbour", "artist": "Pixel 9", "location": "+53.5503+009.9930/", "creation_time": "2019-05-04T10:00Z"}


def make(container, codec):
    saved, tone = io.BytesIO(), np.sin(np.arange(RATE * SECONDS, dtype="float32") / 20) / 2
    with av.open(saved, "w", container) as file:
        stream = file.add_stream(codec, RATE, layout="stereo", options={"strict": "experimental"})
        file.metadata.update(TAGS)
        stream.metadata.update(TAGS)
        frame = av.AudioFrame.from_ndarray(np.stack([tone, tone]), "fltp", "stereo")
        frame.sample_rate, frame.pts = RATE, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return saved.getvalue()


def hear():
    with av.open(io.BytesIO(sys.stdin.buffer.read())) as file:
        tags = [*file.metadata.values(), *file.streams[0].metadata.values()]
        resampler = av.AudioResampler("flt", "mono", RATE)
        sound = np.concatenate([it.to_ndarray()[0] for frame in file.decode() for it in resampler.resample(frame)])
    return json.dumps({"tags": " ".join(tags), "seconds": len(sound) / RATE, "loudness": float(sound.std())}).encode()


if __name__ == "__main__":
    sys.stdout.buffer.write({"make": make, "hear": hear}[sys.argv[1]](*sys.argv[2:]))
