"""Taking reviewed answers from a report into the reference file."""

from collections.abc import Sequence
from pathlib import Path

from turnproof.errors import InputError
from turnproof.files import editing
from turnproof.logs import read_dialogs
from turnproof.logs.curation.rewrite import accept_answers
from turnproof.messages import msg
from turnproof.replay.accept import choose_answers
from turnproof.replay.reading import read_report
from turnproof.replay.results import Report
from turnproof.report.replay import worst_turns
from turnproof.report.text import one_line


def accept(
    report_path: Path,
    turns: Sequence[str] = (),
    dialogs: Sequence[str] = (),
    *,
    everything: bool = False,
    replace: bool = False,
    gt: Path | None = None,
) -> tuple[Path, int]:
    """Returns the reference's path and the number of turns that changed in it."""
    report = read_report(report_path)
    if not (turns or dialogs or everything):
        flagged = ", ".join(f"{one_line(name, 60)}:{turn['turn']}" for name, turn in worst_turns(report, 10))
        raise InputError(
            msg("Say which answers you reviewed: --turn DIALOG:TURN, --dialog ID or --all.")
            + (msg(" Flagged: {turns}.", flagged) if flagged else "")
        )
    reference = gt or Path(report["configuration"].get("reference", ""))
    if not gt and not reference.is_file():
        raise InputError("The run's reference is not at {reference}. Name it with --gt FILE.", reference)
    whole = [dialog["dialog_id"] for dialog in report["dialogs"]] if everything else dialogs
    chosen = [*map(_place, turns), *_changed_turns(report, whole, replace)]
    with editing(reference):
        acceptances = choose_answers(report, read_dialogs(reference), chosen, replace)
        return reference, accept_answers(reference, acceptances) if acceptances else 0


def _place(text: str) -> tuple[str, int]:
    dialog_id, _, number = text.rpartition(":")
    if not dialog_id or not number.strip().isdecimal():
        raise InputError("--turn takes DIALOG:TURN, such as d005:2, not {text}.", one_line(text))
    return dialog_id, int(number)


def _changed_turns(report: Report, dialog_ids: Sequence[str], replace: bool) -> list[tuple[str, int]]:
    """An answer that passes matters only as a replacement. A flaky one is a slip, taken only by name."""
    wanted = {"degraded", "improved", *(["same"] if replace else [])}
    known = {dialog["dialog_id"]: dialog["turns"] for dialog in report["dialogs"]}
    if missing := [dialog_id for dialog_id in dialog_ids if dialog_id not in known]:
        raise InputError("Dialog {dialog} is not in the report.", one_line(missing[0]))
    if report["configuration"].get("gate") == "similarity":
        wanted.add("same")  # such turns can still fail a dialog by its mean
    return [
        (name, turn["turn"])
        for name in dialog_ids
        for turn in known[name]
        if turn["verdict"] in wanted or "no_reference" in turn
    ]
