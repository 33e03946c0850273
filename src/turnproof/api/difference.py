"""What a failed test prints: each bad turn with its reasons and the words that changed."""

from collections.abc import Sequence

from rapidfuzz.distance import LCSseq

from turnproof.messages import localized, tr
from turnproof.messages.printable import printable
from turnproof.messages.terms import term
from turnproof.replay.results import Report, TurnResult
from turnproof.report.replay import explain, worst_turns
from turnproof.report.rules import unmet_lines
from turnproof.report.text import one_line

_MOST_TURNS = 20
_WIDTH = 2000
_CONTEXT_WORDS = 12


def describe_dialog(report: Report) -> str:
    turns = sorted((turn for _, turn in worst_turns(report, _MOST_TURNS)), key=lambda turn: turn["turn"])
    rules = "\n".join(unmet_lines(report.get("rules", ())))
    parts = [report["summary"], rules, *map(_describe, turns), *report["notes"]]
    return printable("\n\n".join(map(localized, filter(None, parts))))


def describe_changes(turns: Sequence[TurnResult]) -> str:
    changed = sorted((t for t in turns if t["verdict"] != "identical"), key=lambda t: t["verdict"] == "same")
    return "\n\n".join(map(_describe, changed[:_MOST_TURNS]))


def _describe(turn: TurnResult) -> str:
    why = one_line(explain(turn), _WIDTH)
    lines = [tr("Turn {turn}, {verdict}: {why}", turn["turn"], term(turn["verdict"]), why)]
    texts = {tr("user"): turn["user"], tr("expected"): turn["expected"], tr("actual"): turn["actual"]}
    if turn["expected"] and turn["actual"] and turn["expected"] != turn["actual"]:
        texts[tr("changes")] = word_difference(turn["expected"], turn["actual"])
    return "\n".join(lines + [f"  {name:9}{one_line(text, _WIDTH)}" for name, text in texts.items() if text])


def word_difference(expected: str, actual: str) -> str:
    """As `git diff --word-diff` shows it: [-gone-] {+new+}."""
    old, new = expected.split(), actual.split()
    parts, old_at, new_at = [], 0, 0
    for block in LCSseq.editops(old, new).as_matching_blocks():
        gone, added = old[old_at : block.a], new[new_at : block.b]
        old_at, new_at = block.a + block.size, block.b + block.size
        kept = old[block.a : old_at]
        if len(kept) > 2 * _CONTEXT_WORDS:
            kept[_CONTEXT_WORDS:-_CONTEXT_WORDS] = ["…"]
        parts += [f"[-{' '.join(gone)}-]"] if gone else []
        parts += [f"{{+{' '.join(added)}+}}"] if added else []
        parts += kept
    return " ".join(parts)
