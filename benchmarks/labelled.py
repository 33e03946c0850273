"""All the labelled answers, as the pairs that the verdict would be shown."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.domains import OWN, RELEASES, SAMPLES, SHARED, domains, read, reruns
from turnproof.replay.pairs import pairs_for
from turnproof.wire.dialogs import dialog_from_json

PAIRS = Path(__file__).with_name("pairs")
FOLDS = 4


@dataclass(frozen=True)
class Example:
    #: The line of the table that it counts in.
    row: str
    id: str
    kind: str
    degraded: bool
    #: The first answer, then those that would confirm it.
    pairs: tuple
    #: Its folder or file.
    source: str
    #: Examples of one domain share a fold, and a fit that scores a fold is made without it.
    fold: int
    #: The same for the answers that one replay would get.
    run: tuple | None = None

    @property
    def held_out(self):
        return self.source.startswith("heldout_")

    @property
    def part(self):
        is_own = (OWN / self.source).exists() or (PAIRS / f"{self.source}.jsonl").exists()
        return "held-out" if self.held_out else "own" if is_own else "shared"


def left_out_weights(fold):
    return Path(__file__).with_name("left_out") / f"fold_{fold}.json"


def _pairs(row, answers):
    dialog = dialog_from_json(row)
    return tuple(pairs_for(dialog, dialog.turns[-1], answer)[0] for answer in answers)


def _part(text):
    """For a file with no domains: the same part for all the rows that share this text."""
    return int(hashlib.sha256(text.encode()).hexdigest(), 16) % 997 % FOLDS


def of_domain(domain, fold, answers=SAMPLES):
    for case in domain.cases:
        reference = domain.reference(case, answers=answers)
        for release in RELEASES:
            label = case.labels.get(release, "unclear")
            if label == "unclear":
                continue
            # The faulty prompt is the trusted one wherever no fault touches the case.
            shown = "faulty" if label == "worse" else "restyled" if release == "restyled" else "unchanged"
            kind = (case.fault or "other") if label == "worse" and release == "faulty" else release
            pairs, run = _pairs(reference, case.answers[release]), (domain.name, release, answers)
            yield Example(
                f"{answers} {shown}", case.id, kind, label == "worse", pairs, domain.name, fold, run
            )
        for kind, answer in case.edited:
            yield Example(
                f"{answers} edited", case.id, kind, True, _pairs(reference, [answer]), domain.name, fold
            )


def of_file(path):
    """Rows with a `reference`, an `actual` answer, a `label`, and the `user`'s message or all `messages`."""
    for row in read(path):
        messages = row.get("messages") or [{"role": "user", "content": row["user"]}]
        reference = {
            "dialog_id": row["id"],
            "messages": [*messages, {"role": "assistant", "content": row["reference"]}],
        }
        # A rated conversation has several turns and models, which share the first part of their id.
        part = _part(row["id"].partition("-")[0] if "ratings" in row else row["reference"])
        pairs = _pairs(reference, [row["actual"]])
        yield Example(
            path.stem, row["id"], row.get("kind", "rated"), row["label"] == "degraded", pairs, path.stem, part
        )


def examples():
    for number, domain in enumerate(sorted(domains(), key=lambda domain: domain.name.startswith("heldout_"))):
        yield from of_domain(domain, number % FOLDS)
        yield from of_domain(domain, number % FOLDS, answers=1)
    if SHARED.is_dir():
        yield from (replace(e, row="reruns", fold=_part(e.id)) for e in of_domain(reruns(), 0))
    for folder in (SHARED / "rated", SHARED / "pairs", PAIRS):
        for path in sorted(folder.glob("*.jsonl")):
            yield from of_file(path)
