"""Data sets of DeepEval and Ragas: a question with its expected answer, or a list of turns."""

from collections.abc import Callable, Iterator

from turnproof.logs.formats.mapped import has, mapped
from turnproof.logs.source import Format, Source
from turnproof.logs.tables.columns import answers_taken
from turnproof.logs.tables.grid import Row, is_blank
from turnproof.logs.tables.paths import at, decoded
from turnproof.messages import msg
from turnproof.wire.values import Json


def _eval_set(fits: Callable[[Json], bool], turns: str, question: str, expected: str, actual: str) -> Format:
    """The last three are fields' spellings, separated by `|`."""
    texts = f"{question}|{expected}|{actual}".split("|")

    def exchange(sample: Json, source: Source) -> list[Json]:
        filled = [name for name in f"{expected}|{actual}".split("|") if not is_blank(sample.get(name))]
        if len(filled) > 1:
            source.remarks.append(answers_taken(*filled[:2]))
        elif filled and filled[0] in actual.split("|"):
            source.remarks.append(msg("Where no answer is expected, {name} is taken.", repr(filled[0])))
        answers = [{"role": "assistant", "content": sample[name]} for name in filled[:1]]
        return [{"role": "user", "content": at(sample, question)}, *answers]

    def with_turns(samples: Iterator[Row], source: Source) -> Iterator[Row]:
        for line, sample in samples:
            listed = decoded(sample.get(turns))
            if not isinstance(listed, list):
                listed = [sample] if at(sample, question) else []
                sample = {name: value for name, value in sample.items() if name not in texts}
            said = (exchange(turn, source) if at(turn, question) else [turn] for turn in listed)
            yield line, sample | {turns: [message for messages in said for message in messages]}

    return mapped(fits, f"messages={turns}", with_turns)


DEEPEVAL = _eval_set(
    has("scenario turns", "expected_outcome turns", "input expected_output", "input actual_output"),
    turns="turns",
    question="input",
    expected="expected_output",
    actual="actual_output",
)
_is_single_turn = has(
    *("user_input reference", "user_input retrieved_contexts", "user_input reference_contexts"),
    "question contexts ground_truth",  # before version 0.2
)
RAGAS = _eval_set(
    lambda sample: _is_single_turn(sample) or at(sample, "user_input.0.type") is not None,
    turns="user_input",
    question="user_input|question",
    expected="reference|ground_truth",
    actual="response|answer",
)
