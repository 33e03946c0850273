"""Answers that are JSON, compared by value."""

import re
from dataclasses import replace
from itertools import islice
from typing import Any

from turnproof.compare import values
from turnproof.compare.finding import Finding, Pair
from turnproof.compare.free_text import PROSE_WORDS
from turnproof.messages import msg
from turnproof.text.sentences import Span

_FENCE = re.compile(r"\A\s*```\w*\n(.*)\n```\s*\Z", re.DOTALL)
_MAX_DIFFERENCES = 1000


def parse_structure(text: str) -> Any:
    """An object or a list, bare or alone in a code block. Raises ValueError for anything else."""
    fenced = _FENCE.match(text)
    value = values.parse(fenced.group(1) if fenced else text)
    if not isinstance(value, dict | list):
        raise ValueError(msg("neither an object nor a list"))
    return value


def compare_json(pair: Pair) -> tuple[list[Finding], dict[str, Pair]] | None:
    """Findings, and the fields that hold changed prose, which is compared by meaning.

    None when the reference is not JSON.
    """
    try:
        expected = parse_structure(pair.expected)
    except ValueError:
        return None
    try:
        actual = parse_structure(pair.actual)
    except ValueError as error:
        text = msg("the reference is JSON and the answer is not ({error})", error)
        return [Finding("structure", text, actual_span=(0, len(pair.actual)))], {}
    findings, prose = [], {}
    for change in values.differences(expected, actual, pair.varies):
        if _is_prose(change.expected) and isinstance(change.actual, str):
            prose[change.place] = replace(pair, expected=change.expected, actual=change.actual)
            continue
        # A new key leaves what a program reads as it was. A new item of a list does not.
        harmless = change.expected is values.ABSENT and isinstance(change.path[-1], str)
        spans = (
            _locate(pair.expected, change.path, change.expected),
            _locate(pair.actual, change.path, change.actual),
        )
        findings.append(Finding("structure", str(change), *spans, risk=0.3 if harmless else 1.0))
        if len(findings) >= _MAX_DIFFERENCES and not harmless:
            break
    return findings, prose


def in_field(finding: Finding, place: str, field: Pair, whole: Pair) -> Finding:
    """A finding about one field's prose, as a finding about the whole answer."""
    return replace(
        finding,
        text=place + ": " + finding.text,
        expected_span=_shift(finding.expected_span, field.expected, whole.expected),
        actual_span=_shift(finding.actual_span, field.actual, whole.actual),
    )


def _shift(span: Span | None, part: str, whole: str) -> Span | None:
    offset = whole.find(part)  # not there when the JSON has escapes
    return (span[0] + offset, span[1] + offset) if span and offset >= 0 else None


def _is_prose(value: Any) -> bool:
    return isinstance(value, str) and len(value.split()) >= PROSE_WORDS


def _locate(text: str, path: values.Path, value: Any) -> Span | None:
    """Where a value is written, if its key and spelling point to one place."""
    if value is values.ABSENT:
        return None
    key = rf'"{re.escape(path[-1])}"\s*:\s*' if path and isinstance(path[-1], str) else r"(?<![\w.])"
    found = list(islice(re.finditer(rf"{key}({re.escape(values.show(value))})(?![\w.])", text), 2))
    return found[0].span(1) if len(found) == 1 else None
