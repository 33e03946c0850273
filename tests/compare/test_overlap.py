import json
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from turnproof.compare.overlap import METRICS, overlap, overlaps

NLTK_SCORES = json.loads(Path(__file__).with_name("nltk_meteor.json").read_bytes())
ENGLISH = [(expected, actual) for expected, actual, _ in NLTK_SCORES]
RUSSIAN = [
    ("Заказ оформлен, курьер приедет завтра.", "Заказ оформлен, курьер приедет в пятницу."),
    ("В Москве +5°C, облачно.", "В Москве −15°C."),
    ("Да, можно", "Да"),
]
PERFECT = dict.fromkeys(METRICS, 1.0)


@pytest.mark.parametrize(("expected", "actual"), ENGLISH + RUSSIAN)
def test_bleu_is_sacrebleus_sentence_score(expected, actual):
    reference = sacrebleu.sentence_bleu(actual, [expected]).score / 100
    assert overlap(expected, actual)["bleu"] == pytest.approx(reference)


@pytest.mark.parametrize(("expected", "actual"), ENGLISH)
def test_english_rouge_is_that_of_rouge_score(expected, actual):
    reference = RougeScorer(["rouge1", "rouge2", "rougeL"]).score(expected, actual)
    ours = overlap(expected, actual)
    assert [ours["rouge-1"], ours["rouge-2"], ours["rouge-l"]] == pytest.approx(
        [score.fmeasure for score in reference.values()]
    )


@pytest.mark.parametrize(("expected", "actual", "reference"), NLTK_SCORES)
def test_english_meteor_is_that_of_nltk_with_wordnet(expected, actual, reference):
    assert overlap(expected, actual)["meteor"] == pytest.approx(reference, abs=1e-6)


def test_rouge_counts_russian_words():
    scores = overlap("Ваш заказ уже отправлен", "ваш заказ задержан")
    assert [scores["rouge-1"], scores["rouge-2"], scores["rouge-l"]] == pytest.approx([4 / 7, 2 / 5, 4 / 7])


@pytest.mark.parametrize("text", ["Да", "OK", "Заказ отменён.", "🙂", ""])
def test_identical_texts_are_perfect(text):
    assert overlap(text, text) == PERFECT


@pytest.mark.parametrize("spelling", ["Елка еще идет", unicodedata.normalize("NFD", "Ёлка ещё идёт")])
def test_yo_is_ye(spelling):
    assert overlap("Ёлка ещё идёт", spelling) == PERFECT
    assert overlap("Ёлка ещё идёт", spelling + " к вам") == overlap("Елка еще идет", "Елка еще идет к вам")


@pytest.mark.parametrize(
    ("expected", "actual", "match"),
    [
        ("заказ", "заказами", True),
        ("отменил", "отменён", True),
        ("человек", "люди", True),
        ("идёт", "шла", True),
        ("врач", "доктора", True),
        ("цену", "стоимость", True),
        ("автомобилем", "машина", True),
        ("быстро", "медленно", False),
        ("да", "нет", False),
        ("заказ", "погода", False),
    ],
)
def test_meteor_matches_russian_forms_and_synonyms(expected, actual, match):
    one_matched_word = 0.5
    assert overlap(expected, actual)["meteor"] == (one_matched_word if match else 0)


@pytest.mark.parametrize("pair", [("Заказ принят", ""), ("", "Order placed"), ("...", "?!")])
def test_texts_with_nothing_in_common_score_zero(pair):
    assert overlap(*pair) == dict.fromkeys(METRICS, 0.0)


@pytest.mark.parametrize("unit", ["Заказ уже в пути. ", "word ", "я", "a", ".", " ", "'", "1,"])
def test_a_change_at_the_end_of_50_kb_is_seen(unit):
    start = "Well " + unit * (50_000 // len(unit.encode()))
    assert all(score < 1 for score in overlap(start + " yes", start + " never").values())


@given(st.text(), st.text(st.characters()))
def test_any_text_scores_between_zero_and_one(expected, actual):
    assert all(0 <= score <= 1 for score in overlap(expected, actual + "\ud83d").values())


def test_the_cache_gives_the_same_scores():
    pairs = [*RUSSIAN, ("same", "same"), RUSSIAN[0]]
    assert overlaps(pairs) == overlaps(pairs) == [overlap(*pair) for pair in pairs]


def test_identical_texts_import_nothing_heavy():
    script = """
import sys
from turnproof.compare.overlap import overlaps
from turnproof.compare.similarity import similarities
print(overlaps([("a", "a")])[0]["bleu"], similarities([("a", "a")]))
print({"nltk", "numpy", "onnxruntime", "pymorphy3", "sacrebleu", "sqlite3"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1.0 [1.0]\nset()\n"
