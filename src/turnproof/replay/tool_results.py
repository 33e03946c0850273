"""A turn holds each tool result once, in `actual_calls`. Its other calls point there with `result_of`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from turnproof.dialog import Sample
from turnproof.replay.results import Call, TurnResult
from turnproof.wire.messages import sample_to_json


def pointing(items: Iterable[Mapping[str, Any]], key: str, actual: Sequence[Call]) -> list[Any]:
    """`items`, with a pointer in place of each `key` that is the result of an actual call."""
    places = {result: index for index, call in enumerate(actual) if (result := call["result"])}
    return [
        {**{k: v for k, v in item.items() if k != key}, "result_of": places[item[key]]}
        if item.get(key) in places and item.get("role") != "assistant"
        else item
        for item in items
    ]


def add_further_answer(result: TurnResult, sample: Sample) -> None:
    answer = sample_to_json(sample)
    result.setdefault("further_answers", []).append(
        answer if isinstance(answer, str) else pointing(answer, "content", result.get("actual_calls", []))
    )


def expected_calls(result: TurnResult) -> list[Call]:
    return _whole(result.get("expected_calls", []), "result", result)


def further_answers(result: TurnResult) -> list[Any]:
    answers = result.get("further_answers", [])
    return [each if isinstance(each, str) else _whole(each, "content", result) for each in answers]


def _whole(items: Iterable[Mapping[str, Any]], key: str, result: TurnResult) -> list[Any]:
    results = dict(enumerate(call.get("result") for call in result.get("actual_calls", [])))
    return [
        {**{k: v for k, v in item.items() if k != "result_of"}, key: results.get(item["result_of"])}
        if "result_of" in item
        else item
        for item in items
    ]
