"""Pairs that a person labelled: a report's turns.csv, or JSON lines."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from turnproof.compare.finding import Pair
from turnproof.decoding import read_bytes
from turnproof.errors import InputError
from turnproof.logs import Source
from turnproof.logs.tables.grid import read_rows
from turnproof.messages import msg
from turnproof.report.table import unescape_cell
from turnproof.report.text import one_line
from turnproof.wire.values import as_object

_SOUND = ("same", "identical", "improved", "ok", "good", "pass", "passed", "ок", "норма", "хорошо", "лучше")
_DEGRADED = ("degraded", "worse", "bad", "fail", "failed", "хуже", "плохо")
_LABELS = dict.fromkeys(_SOUND, False) | dict.fromkeys(_DEGRADED, True)


@dataclass(frozen=True, slots=True)
class Labelled:
    pair: Pair
    degraded: bool
    dialog_id: str
    #: What the run found, with the samples and the context that the pair alone lacks.
    risk: float | None = None


def read_labels(path: Path) -> tuple[list[Labelled], int]:
    """The labelled pairs, and the number of rows that have no label or no text to compare."""
    labelled, left_out = [], 0
    for line, row in _rows(path):
        label = str("" if row.get("label") is None else row["label"]).strip().casefold()
        expected, actual = row.get("expected", row.get("reference")), row.get("actual")
        if not isinstance(expected, str) or not isinstance(actual, str):
            raise InputError(
                "{path}, line {line}: a pair needs the texts `reference` (or `expected`) and `actual`.",
                path,
                line,
            )
        if label and label not in _LABELS:
            raise InputError(
                "{path}, line {line}: the label is {label!r}. Write same or degraded.",
                path,
                line,
                one_line(label),
            )
        if not label or not expected.strip() or row.get("error"):
            left_out += 1
            continue
        pair = Pair(expected, actual, str(row.get("user") or ""))
        # A Russian spreadsheet saves a decimal comma.
        risk = re.fullmatch(r"0(?:\.\d+)?|1(?:\.0+)?", str(row.get("risk")).strip().replace(",", "."))
        dialog_id = str(row.get("dialog_id") or "")
        labelled.append(Labelled(pair, _LABELS[label], dialog_id, float(risk[0]) if risk else None))
    return labelled, left_out


def _rows(path: Path) -> Iterator[tuple[int | None, Mapping[str, Any]]]:
    source = Source(read_bytes(path), str(path))
    with source.reading():
        if source.is_json:
            for record in source.records():
                fields = as_object(record, msg("a pair"))
                yield source.line, {name.strip().casefold(): value for name, value in fields.items()}
            return
    for line, cells in read_rows(path, expected=("label",)):
        yield line, {name: unescape_cell(cell) for name, cell in cells.items()}
