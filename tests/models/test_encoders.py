"""Models that hebbflow converts or runs by their recipe, against sentence-transformers itself."""

import json
import subprocess

import numpy as np
import pytest
from uv import find_uv_bin

from hebbflow.models.embedders import embedder_id, open_embedder
from hebbflow.models.embedders.transformer import BUILT_IN, recipe_of
from hebbflow.settings import load_settings
from hebbflow_schemas.errors import Misconfigured

TEXTS = [
    "my sister moved to Lisbon last spring",
    "ナッツアレルギーがあります",
    "¿Dónde dejé las llaves del coche?",
    "The quarterly report is late again, and nobody seems to know why. " * 12,
]
REFERENCE = """
import json, sys
from sentence_transformers import SentenceTransformer
asked = json.load(sys.stdin)
print(json.dumps({
    model: SentenceTransformer(model, device="cpu").encode(texts, normalize_embeddings=True).tolist()
    for model, texts in asked.items()
}))
"""
PREFIXES = {
    "multilingual": "",
    "sentence-transformers/all-MiniLM-L12-v2": "",
    "sentence-transformers/all-mpnet-base-v2": "",
    "intfloat/e5-small-v2": "query: ",
}


@pytest.fixture(scope="module")
def reference():
    """Torch is large, so it goes into an environment of its own."""
    asked = {BUILT_IN.get(name, name): [prefix + t for t in TEXTS] for name, prefix in PREFIXES.items()}
    command = [find_uv_bin(), "run", "--isolated", "--no-project", "--with", "sentence-transformers"]
    done = subprocess.run(
        [*command, "python", "-c", REFERENCE], input=json.dumps(asked), text=True, stdout=subprocess.PIPE
    )
    assert done.returncode == 0
    return json.loads(done.stdout)


@pytest.mark.slow
@pytest.mark.parametrize("name", PREFIXES)
def test_a_model_gives_the_vectors_that_its_authors_meant(name, reference):
    settings = load_settings()
    ours = open_embedder(embedder_id(name, settings), settings).embed(TEXTS, questions=True)
    cosines = (ours * np.array(reference[BUILT_IN.get(name, name)])).sum(axis=1)
    print(name, cosines.round(4))
    assert cosines.min() > 0.97  # 8-bit weights cost a little


def model_folder(folder, pooling, prompts=None):
    (folder / "1_Pooling").mkdir(parents=True)
    files = {
        "modules.json": [{"type": "sentence_transformers.models.Pooling", "path": "1_Pooling"}],
        "1_Pooling/config.json": dict.fromkeys(pooling, True),
        "sentence_bert_config.json": {"max_seq_length": 77},
        "config_sentence_transformers.json": {"prompts": prompts or {}},
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return str(folder)


def test_a_models_own_files_give_its_pooling_prefixes_and_length(tmp_path):
    prompts = {"query": "ask: ", "document": "say: "}
    recipe = recipe_of(model_folder(tmp_path / "model", ["pooling_mode_cls_token"], prompts))
    assert (recipe.pooling, recipe.longest) == ("cls", 77)
    assert (recipe.question_prefix, recipe.passage_prefix) == ("ask: ", "say: ")


def test_e5_gets_the_prefixes_that_only_its_card_mentions(tmp_path):
    recipe = recipe_of(model_folder(tmp_path / "e5-small-v2", ["pooling_mode_mean_tokens"]))
    assert (recipe.question_prefix, recipe.passage_prefix) == ("query: ", "passage: ")


def test_a_pooling_that_cannot_be_done_is_refused_by_name(tmp_path):
    with pytest.raises(Misconfigured, match="pools by weightedmean"):
        recipe_of(model_folder(tmp_path / "model", ["pooling_mode_weightedmean_tokens"]))
