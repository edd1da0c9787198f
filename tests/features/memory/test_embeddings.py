"""The tests that need a model run where SOULCHAIN_TEST_MODEL names one: a folder, or a name on Hugging Face."""

import os
import sys

import pytest

from soulchain import UserError
from soulchain.features.memory.model import EmbeddingModel

FILES = {"a.md": "The puppy chased a ball.\n", "b.md": "The invoice is overdue.\n"}


@pytest.fixture
def model():
    pytest.importorskip("onnxruntime")
    return os.environ.get("SOULCHAIN_TEST_MODEL") or pytest.skip("SOULCHAIN_TEST_MODEL is not set")


def best(device, query):
    return [hit.text for hit in device.soul.recall(query, limit=1)]


def test_a_chosen_model_finds_other_words_for_the_same_thing(house, model):
    laptop = house.add("laptop", FILES)
    assert best(laptop, "dog") == []
    laptop.soul.enable_embeddings(model)
    laptop.stop()
    laptop.start()
    assert (best(laptop, "dog"), best(laptop, "unpaid bill")) == (
        ["The puppy chased a ball."],
        ["The invoice is overdue."],
    )
    laptop.soul.delete("a.md")
    assert best(laptop, "dog") != ["The puppy chased a ball."]
    laptop.soul.disable_embeddings()
    assert best(laptop, "unpaid bill") == []


def test_only_new_lines_are_embedded(house, model, monkeypatch):
    laptop = house.add("laptop", FILES)
    laptop.soul.enable_embeddings(model)
    best(laptop, "dog")
    embed, embedded = EmbeddingModel.embed, []
    monkeypatch.setattr(EmbeddingModel, "embed", lambda self, text: embedded.append(text) or embed(self, text))
    laptop.soul.write("a.md", FILES["a.md"] + "It rained.\n")
    assert (best(laptop, "dog"), embedded) == (["The puppy chased a ball."], ["It rained.", "dog"])


def test_a_restart_embeds_only_the_query(house, model, monkeypatch):
    laptop = house.add("laptop", FILES)
    laptop.soul.enable_embeddings(model)
    before = laptop.soul.recall("dog")
    laptop.stop()
    laptop.start()
    embed, embedded = EmbeddingModel.embed, []
    monkeypatch.setattr(EmbeddingModel, "embed", lambda self, text: embedded.append(text) or embed(self, text))
    assert laptop.soul.recall("dog") == before != []
    assert set(embedded) == {"a trial", "dog"}


def test_a_folder_without_a_model_is_refused(house, tmp_path):
    pytest.importorskip("onnxruntime")
    soul = house.add("laptop", FILES).soul
    with pytest.raises(UserError, match="no usable"):
        soul.enable_embeddings(tmp_path)
    assert soul.embeddings() is None


def test_without_the_extra_recall_works_and_choosing_a_model_says_what_to_install(house, monkeypatch):
    for name in ("onnxruntime", "tokenizers", "huggingface_hub"):
        monkeypatch.setitem(sys.modules, name, None)
    laptop = house.add("laptop", FILES)
    assert best(laptop, "puppy") == ["The puppy chased a ball."]
    with pytest.raises(UserError, match=r"pip install .*\[embeddings\]"):
        laptop.soul.enable_embeddings()
