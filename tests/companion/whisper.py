"""A real Whisper model and real voice notes for tests. Run as a program, it prints the model's folder.

The model is openai/whisper-tiny, put into CTranslate2's format here, since that project's converter needs torch.
"""

import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

SOURCE = "openai/whisper-tiny"


def voice_note(words=None, *, silence_s=0):
    """Ogg/Opus, as messengers send it."""
    import av

    note = io.BytesIO()
    with av.open(note, "w", "ogg") as container:
        stream = container.add_stream("libopus", rate=48_000, layout="mono", options={"compression_level": "0"})
        frames = []
        if words:
            wave = subprocess.run(["espeak-ng", "-s", "140", "--stdout", words], capture_output=True, check=True).stdout
            frames = av.open(io.BytesIO(wave)).decode(audio=0)
        for _ in range(silence_s):
            frames.append(frame := av.AudioFrame.from_ndarray(np.zeros((1, 48_000), np.int16), layout="mono"))
            frame.sample_rate = 48_000
        for frame in frames:
            frame.pts = None
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return note.getvalue()


def convert(target):
    from ctranslate2.specs import WhisperSpec
    from huggingface_hub import snapshot_download
    from tokenizers import Tokenizer

    files = ["config.json", "generation_config.json", "tokenizer.json", "model.safetensors"]
    source = Path(snapshot_download(SOURCE, allow_patterns=files))
    config, generation = (json.loads((source / name).read_bytes()) for name in files[:2])
    weights = _tensors(source / "model.safetensors")

    def fill(part, *names):
        """Several linear layers become one. Whisper's keys have no bias."""
        matrices = [weights[f"{name}.weight"] for name in names]
        biases = [weights.get(f"{name}.bias", np.zeros(len(matrices[0]), np.float32)) for name in names]
        fields = ("gamma", "beta") if hasattr(part, "gamma") else ("weight", "bias")
        for field, value in zip(fields, (matrices, biases), strict=True):
            setattr(part, field, np.concatenate(value))

    def fill_attention(part, name, *groups):
        fill(part.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(part.linear, (*groups, ["out"]), strict=True):
            fill(linear, *(f"{name}.{each}_proj" for each in group))

    spec = WhisperSpec(
        *(config[f"{side}_{what}"] for side in ("encoder", "decoder") for what in ("layers", "attention_heads"))
    )
    for side, part in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        part.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        fill(part.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(part.layer):
            name = f"{side}.layers.{number}"
            fill_attention(layer.self_attention, f"{name}.self_attn", "qkv")
            if side == "decoder":
                fill_attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
            fill(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            fill(layer.ffn.linear_0, f"{name}.fc1")
            fill(layer.ffn.linear_1, f"{name}.fc2")
    fill(spec.encoder.conv1, "encoder.conv1")
    fill(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = weights["decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = spec.decoder.embeddings.weight.copy()

    vocabulary = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    timestamps = (f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(vocabulary)))
    spec.register_vocabulary([*sorted(vocabulary, key=vocabulary.get), *timestamps])
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir(parents=True, exist_ok=True)
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


def _tensors(path):
    content = bytearray(path.read_bytes())  # quantising writes to the arrays
    start = 8 + int.from_bytes(content[:8], "little")
    return {
        name.removeprefix("model."): np.frombuffer(
            content, "<f4", np.prod(each["shape"]), start + each["data_offsets"][0]
        ).reshape(each["shape"])
        for name, each in json.loads(content[8:start]).items()
        if name != "__metadata__"
    }


if __name__ == "__main__":
    if not (folder := Path(sys.argv[1])).exists():
        convert(partial := folder.with_suffix(".partial"))
        partial.rename(folder)
    print(folder)
