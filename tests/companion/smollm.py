"""SmolLM2 as a GGUF file. Its makers' safetensors are converted once, and kept beside CI's other downloads."""

import json
import os
from hashlib import sha256
from pathlib import Path

import numpy as np
from filelock import FileLock

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "soulchain-ci" / "models"

# The 135M recites the companion's notes instead of answering, and cannot call tools. So it is shown neither.
PLAIN_TEMPLATE = """
{%- for message in messages -%}
{{- '<|im_start|>' + message.role + '\n' + (message.content.split('</notes>')[-1] | trim) + '<|im_end|>\n' -}}
{%- endfor -%}
{%- if add_generation_prompt -%}{{- '<|im_start|>assistant\n' -}}{%- endif -%}
"""
# The 360M can call tools, but its own template leaves them out.
TOOLS_TEMPLATE = """
{%- for message in messages -%}
{{- '<|im_start|>' + ('user' if message.role == 'tool' else message.role) + '\n' -}}
{%- if message.role == 'tool' -%}
{{- '<tool_response>' + message.content + '</tool_response>' -}}
{%- elif message.content -%}
{{- message.content -}}
{%- endif -%}
{%- if loop.first and tools -%}
{{- '\n\nYou have access to the following tools:\n<tools>' + (tools | tojson) + '</tools>\n\n' -}}
{{- 'To use one, answer in this format:\n' -}}
{{- '<tool_call>\n{"name": "tool", "arguments": {"argument": "value"}}\n</tool_call>' -}}
{%- endif -%}
{%- for call in message.tool_calls or [] -%}
{{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' -}}
{{- (call.function.arguments | tojson) + '}\n</tool_call>' -}}
{%- endfor -%}
{{- '<|im_end|>\n' -}}
{%- endfor -%}
{%- if add_generation_prompt -%}{{- '<|im_start|>assistant\n' -}}{%- endif -%}
"""
TEMPLATES = {"135M": PLAIN_TEMPLATE, "360M": TOOLS_TEMPLATE}


def smollm(size):
    """`size` is "135M" or "360M". It always takes the likeliest token, as at temperature 0."""
    from huggingface_hub import snapshot_download

    name = f"SmolLM2-{size}-Instruct"
    path = CACHE / sha256(Path(__file__).read_bytes()).hexdigest()[:8] / f"{name}.gguf"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            wanted = ["config.json", "tokenizer.json", "model.safetensors"]
            source = snapshot_download(f"HuggingFaceTB/{name}", allow_patterns=wanted)
            convert(Path(source), partial := path.with_suffix(".partial"), TEMPLATES[size])
            partial.rename(path)
    return path


def convert(source, target, template):
    import gguf

    config, writer = json.loads((source / "config.json").read_bytes()), gguf.GGUFWriter(target, "llama")
    describe(writer, config)
    writer.add_chat_template(template)
    add_vocabulary(writer, json.loads((source / "tokenizer.json").read_bytes()), config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, weights in tensors(source / "model.safetensors"):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # The rotary embedding pairs the two halves of a head in transformers, and neighbours in llama.cpp.
            pairs = np.arange(len(weights)).reshape(-1, 2, head_size // 2).transpose(0, 2, 1)
            weights = weights[pairs.ravel()]
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim > 1 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def describe(writer, config):
    for add, setting in {
        writer.add_block_count: "num_hidden_layers",
        writer.add_context_length: "max_position_embeddings",
        writer.add_embedding_length: "hidden_size",
        writer.add_feed_forward_length: "intermediate_size",
        writer.add_head_count: "num_attention_heads",
        writer.add_head_count_kv: "num_key_value_heads",
        writer.add_layer_norm_rms_eps: "rms_norm_eps",
        writer.add_rope_freq_base: "rope_theta",
    }.items():
        add(config[setting])
    writer.add_sampling_top_k(1)


def add_vocabulary(writer, tokenizer, config):
    from gguf import TokenType

    words = {number: word for word, number in tokenizer["model"]["vocab"].items()}
    special = {each["id"] for each in tokenizer["added_tokens"]}
    numbers = range(len(words))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([words[number] for number in numbers])
    writer.add_token_types([TokenType.CONTROL if number in special else TokenType.NORMAL for number in numbers])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def tensors(path):
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start = file.tell()
    for name, entry in header.items():
        if name != "__metadata__":
            assert entry["dtype"] == "BF16"  # the upper half of a float32
            halves = np.fromfile(path, "<u2", np.prod(entry["shape"]), offset=start + entry["data_offsets"][0])
            yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])
