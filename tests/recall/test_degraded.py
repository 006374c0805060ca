"""Recall with a part missing, and with the optional cross-encoder."""

import numpy as np
import pytest

from hebbflow import Memory
from hebbflow.models.embedders.static import StaticEmbedder
from hebbflow.models.transformer.session import Transformer
from hebbflow.stores.vectors.edge import EdgeVectors
from hebbflow_schemas.errors import Unavailable
from tests.recall.chats import ask, chores, ids, turn


def down(*_, **__):
    raise Unavailable("down")


@pytest.fixture
def memory(folder):
    """Its reader has an encoder of its own, so a question's vector is the embedder's work."""
    with Memory(folder, reader={"model": "multilingual"}) as memory:
        yield memory


@pytest.mark.parametrize(
    ("part", "method", "lack"),
    [
        (StaticEmbedder, "embed", "embedder"),
        (EdgeVectors, "search", "vectors"),
        (EdgeVectors, "rarities", "vectors"),
    ],
)
def test_keywords_still_answer_and_nothing_is_learned_while_a_part_is_down(
    memory, monkeypatch, part, method, lack
):
    memory.add_turns([*chores(), turn("comet", "The comet was bright.")])
    before = memory.digest("ana")
    with monkeypatch.context() as patch:
        patch.setattr(part, method, down)
        result = ask(memory, "Was the comet bright?", learn=True)
    assert (ids(result)[0], result.degraded) == ("comet", [lack])
    assert memory.digest("ana") == before


@pytest.fixture
def reranking(folder, monkeypatch):
    """A cross-encoder that likes only passages with "wind" in them."""

    def run(self, pairs, read):
        logits = [np.array([10.0 if "wind" in passage else -10.0]) for _, passage in pairs]
        return [read(row, [logit], None) for row, logit in enumerate(logits)]

    monkeypatch.setattr(Transformer, "run", run)
    with Memory(folder, reranker="stand-in") as memory:
        yield memory


def test_a_cross_encoder_reorders_the_leading_hits_unless_time_is_up(reranking):
    reranking.add_turns(
        [turn("best", "The red kite flew."), turn("liked", "A red kite was lost in the wind.")]
    )
    result = ask(reranking, "red kite", explain=True)
    assert ids(result) == ["liked", "best"]
    assert sum(result.hits[0].parts.values()) == pytest.approx(result.hits[0].score, abs=0.002)
    assert ids(ask(reranking, "red kite", deadline_ms=0)) == ["best", "liked"]


def test_a_cross_encoder_does_not_bring_back_a_changed_fact(reranking):
    reranking.add_turns([turn("old", "I work at Northwind."), turn("new", "I work at Contoso now.", on=50)])
    assert ids(ask(reranking, "Where do I work?"))[0] == "new"
