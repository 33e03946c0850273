import json
from pathlib import Path

import pytest

from turnproof.compare.similarity import similarities
from turnproof.inference.catalog import DEFAULT_EMBEDDING_MODEL, ENGLISH_EMBEDDING_MODEL

REFERENCE = json.loads((Path(__file__).parents[1] / "inference/reference.json").read_bytes())
TERMS = "Посылка хранится в пункте выдачи десять дней, а затем возвращается на склад продавца. "
ENDINGS = ("Ваш заказ подтверждён, ждите курьера.", "Оплата не прошла, счёт заблокирован банком.")


@pytest.mark.parametrize("model", [DEFAULT_EMBEDDING_MODEL, ENGLISH_EMBEDDING_MODEL])
def test_agrees_with_sentence_transformers(model):
    rows = [row for row in REFERENCE if model in row]
    scores = similarities([tuple(row["texts"]) for row in rows], model, cache=False)
    assert scores == pytest.approx([row[model] for row in rows], abs=1e-4)


def test_the_batch_and_the_cache_change_nothing():
    pairs = [tuple(row["texts"]) for row in REFERENCE[:12]]
    alone = [similarities([pair], cache=False)[0] for pair in pairs]
    assert similarities(pairs) == similarities(pairs) == alone


def test_equal_and_blank_texts_need_no_model():
    pairs = [("Да", "Да\n"), ("", ""), ("Да", ""), (" ", "Да")]
    assert similarities(pairs, "not a model") == [1, 1, 0, 0]


@pytest.mark.parametrize(
    "template", ["{shared}{changed}", "{changed} {shared}", "{shared}{changed} {shared}"]
)
def test_a_change_weighs_the_same_however_long_the_answer(template):
    long, huge = similarities(
        [
            tuple(template.format(shared=TERMS * repeats, changed=ending) for ending in ENDINGS)
            for repeats in (12, 320)
        ]
    )
    assert long < 0.97
    assert huge == pytest.approx(long, abs=0.02)


def test_a_courtesy_added_to_a_long_answer_keeps_it_similar():
    assert similarities([(TERMS * 20, TERMS * 20 + "Хорошего дня!")])[0] > 0.9


def test_a_long_answer_cut_to_its_first_sentence_is_not_similar():
    rest = " ".join(row["texts"][0] for row in REFERENCE)
    assert similarities([(TERMS + rest, TERMS)])[0] < 0.8


def test_odd_texts_get_a_score():
    pairs = [("\ud83d", "a"), ("\x00", "\u200b"), ("[SEP] </s>", "<pad>"), ("ab" * 400, "ba" * 400)]
    assert all(-1 <= score <= 1 for score in similarities(pairs))
