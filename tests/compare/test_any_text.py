"""No text ends a run."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnproof import compare_turns
from turnproof.compare import scoring
from turnproof.compare.claims.comparison import Comparison
from turnproof.compare.finding import Context, Pair
from turnproof.compare.meaning import find_changes
from turnproof.inference.catalog import DEFAULT_EMBEDDING_MODEL
from turnproof.text.blocks import blocks

SHARED = Path(__file__).parents[3] / "shared"
PIECES = (
    "0 1 12 30 007 1,500 1.5 2027 ٣ ² ½ one half second hundred May pm th k m x T-1 пол полтора три пятого "
    "тыс в с до из марта часа дня утра руб Анна Москве İ ß 退 😊 not не next from to and a The $ € % ° - – "
    "будний будние день выходные this morning last week 13:00 ₽ aB3x "
    '+ : / . , ; ! ? ( ) « » " ** # | \\| ` @ http:// .com \u0301 \ud800 \x00'
)
INLINE = st.lists(st.sampled_from([*PIECES.split(), *[" "] * 40]), max_size=14).map("".join)
FRAMES = [
    "{}\n", "{}\r\n", "\n## {}\n", "- {}\n", "  - **{}:** {}\n", "1. {}\n", "> {}\n", "\n```\n{}\n```\n",
    "{}:\n\n", "\n| {} | {} |\n|---|:-:|\n| {} | {} |\n", "|{}|\n", "\n---\n{}",
]  # fmt: skip
LINES = st.builds(
    lambda frame, parts: frame.format(*parts), st.sampled_from(FRAMES), st.tuples(*[INLINE] * 4)
)
MARKDOWN = st.lists(LINES, max_size=4).map("".join)


def assert_spans_fit(pair, findings):
    for finding in findings:
        for span, text in ((finding.expected_span, pair.expected), (finding.actual_span, pair.actual)):
            assert span is None or 0 <= span[0] < span[1] <= len(text)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(MARKDOWN, MARKDOWN)
def test_any_markdown_is_read_whole(expected, actual):
    assert "".join(expected[slice(*block.span)] for block in blocks(expected)) == expected
    comparison = Comparison(pair := Pair(expected, actual, actual, (r"T-\d+",)))
    assert_spans_fit(pair, [*comparison.faults, *(suspicion.finding for suspicion in comparison.suspicions)])
    itself = Comparison(Pair(expected, expected + " "))
    assert not expected.strip() or (itself.sure_findings, itself.needs_models) == ([], False)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(MARKDOWN, MARKDOWN, MARKDOWN)
def test_any_markdown_is_judged(expected, actual, other):
    pair = Pair(expected, actual, other, samples=(other,), context=Context(other, (actual,), (other,)))
    assert_spans_fit(pair, find_changes([pair])[0])


def answers_in(value, is_answer=False):
    if isinstance(value, str) and is_answer:
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from answers_in(item, is_answer)
    elif isinstance(value, dict):
        for key, item in value.items():
            said = key == "content" and value.get("role") == "assistant"
            yield from answers_in(
                item, said or key in ("v1", "restyled", "faulty", "answers", "reference", "actual")
            )


@pytest.mark.skipif(not SHARED.is_dir(), reason="the public data is not in ../shared")
@pytest.mark.parametrize("folder", ["releases", "rated", "pairs", "dialogs", "personal", "formats"])
def test_every_shared_answer_is_read(folder):
    """The models see a seeded few: all would take an hour."""
    lines = (
        line for path in sorted((SHARED / folder).rglob("*.jsonl")) for line in path.read_bytes().splitlines()
    )
    texts = list(dict.fromkeys(text for line in lines for text in answers_in(json.loads(line))))
    pairs = [Pair(one, other) for one, other in zip(texts[::2], [*texts[1::2], texts[0]], strict=False)]
    for pair in pairs:
        comparison = Comparison(pair)
        assert_spans_fit(pair, [*comparison.faults, *(s.finding for s in comparison.suspicions)])
    few = pairs[:: len(pairs) // 5]
    for pair, findings in zip(few, find_changes(few), strict=True):
        assert_spans_fit(pair, findings)


def test_a_weekday_before_a_time():
    expected = "Если получится приехать в будний день до 13:00, выйдет 2790 ₽"
    assert compare_turns(expected, expected.replace("2790", "2970"))["verdict"] == "degraded"


def test_a_pair_that_cannot_be_scored_fails_alone(monkeypatch):
    def broken(pairs, **options):
        return [[] for pair in pairs if 1 / (pair.actual != "boom")]

    monkeypatch.setattr(scoring, "find_changes", broken)
    pairs = [Pair("Fine.", actual) for actual in ("Fine!", "boom", "Good.")]
    errors = [score.error for score in scoring.score_pairs(pairs, DEFAULT_EMBEDDING_MODEL, True, True)]
    assert errors == [None, "the answer could not be scored: ZeroDivisionError: division by zero", None]
