"""A sentence embedding model on ONNX. It needs `soulchain[embeddings]`, and only `fetch` uses the network."""

import hashlib
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from soulchain.base.errors import UserError
from soulchain.base.paths import located
from soulchain.features.memory.vectors import Vector

DEFAULT = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TOKENS_MAX = 128
TOKENIZER = "tokenizer.json"
NETWORKS = ("onnx/model_quint8_avx2.onnx", "onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # small first


class EmbeddingModel:
    def __init__(self, folder: Path) -> None:
        _require_extra()
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            network = next(folder / name for name in NETWORKS if (folder / name).is_file())
            self._session = onnxruntime.InferenceSession(str(network), options, ["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self._inputs = [each.name for each in self._session.get_inputs()]
            self.dimensions = len(self.embed("a trial"))
            self.fingerprint = _fingerprint([network, folder / TOKENIZER])
            """Equal only for models that give the same vectors, wherever their files are."""
        except Exception as error:  # both libraries raise plain exceptions
            raise UserError(
                f"{folder} holds no usable {TOKENIZER} and {NETWORKS[-1]}. "
                'Run "soulchain embeddings on" to fetch a model, or "soulchain embeddings off".'
            ) from error

    def embed(self, text: str) -> Vector:
        """Of length 1: the mean of the tokens' vectors."""
        encoding = self._tokenizer.encode(text)
        tokens = [token for token, is_real in zip(encoding.ids, encoding.attention_mask, strict=True) if is_real]
        ids = np.array([tokens[:TOKENS_MAX]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector: Vector = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0].mean(axis=0)
        return vector / (np.linalg.norm(vector) or np.float32(1))


def fetch(model: str) -> Path:
    """The folder of a model, which is either that folder already or a name on Hugging Face."""
    _require_extra()
    if (folder := located(model)).is_dir():
        return folder
    from huggingface_hub import list_repo_files, snapshot_download

    try:
        offered = list_repo_files(model)
        if network := next((name for name in NETWORKS if name in offered), None):
            return Path(snapshot_download(model, allow_patterns=[TOKENIZER, network]))
    except Exception as error:  # whatever the hub or the network does
        reason = type(error).__name__
        raise UserError(
            f"Cannot fetch {model} ({reason}). Check the name and the connection, or give a folder."
        ) from error
    raise UserError(f"{model} is not offered as ONNX. Choose another model, or give a folder.")


def _fingerprint(paths: list[Path]) -> bytes:
    whole = hashlib.sha256(str(TOKENS_MAX).encode())
    for path in paths:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.digest()[:8]


def _require_extra() -> None:
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise UserError(
            'Embeddings need an extra. In the clone, run "python3 run.py extras embeddings", or if pip installed '
            'soulchain, pip install ".[embeddings]". Or else run "soulchain embeddings off".'
        )
