"""A person's verdict on a dialog, and what follows from it for the dialog's simulation or replay."""

from collections.abc import Collection, Sequence
from typing import cast

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.checks.results import worsen
from turnproof.messages import joined, msg
from turnproof.options.replay import Options
from turnproof.replay.results import Conclusion, DialogResult, Report, TurnResult, has_answer
from turnproof.replay.rules import gate_by_rules
from turnproof.replay.summary import build_report
from turnproof.server.store import dialogs
from turnproof.server.store.tables import (
    DialogRow,
    EarlierRepeatRow,
    Json,
    RepeatRow,
    ReplayRow,
    TranscriptRow,
    VersionRow,
)
from turnproof.suite import suite_from_json

_IS_OVERRULED = DialogRow.reviewed, DialogRow.outcome != DialogRow.verdict


def review(session: Session, ids: Collection[int], given: Json | None) -> None:
    """Record a person's verdict on these dialogs, or withdraw it."""
    # Before the dialogs, which is the order in which a replay's jobs lock the two.
    theirs = ReplayRow.id.in_(sa.select(TranscriptRow.replay_id).where(TranscriptRow.id.in_(ids)))
    replays = session.scalars(
        sa.select(ReplayRow).where(theirs).order_by(ReplayRow.id).with_for_update()
    ).all()
    for id_ in ids:
        _record(session, id_, given)
    for replay in replays:
        if replay.state == "done":
            conclude_again(session, replay)


def _record(session: Session, id_: int, given: Json | None) -> None:
    row, transcript = dialogs.find(session, id_, locked=True)
    transcript.review, row.reviewed = given, given is not None
    row.outcome = given["outcome"] if given else row.verdict
    if row.source == "simulation" and transcript.result:
        decided = {"outcome": row.outcome, "overruled": row.outcome != row.verdict}
        why = {"score": row.score, "reason": transcript.result["reason"]}
        if given and decided["overruled"]:
            why = {"score": None, "reason": _with_note(msg("A person overruled the verdict."), given)}
        session.execute(sa.update(RepeatRow).where(RepeatRow.dialog_id == id_).values(decided | why))
        session.execute(sa.update(EarlierRepeatRow).where(EarlierRepeatRow.dialog_id == id_).values(decided))


def withdraw(session: Session, ids: Collection[int]) -> None:
    """Before dialogs are deleted: without its dialog, nobody could see or undo an overrule."""
    reviewed = sa.select(DialogRow.id).where(DialogRow.id.in_(ids), DialogRow.reviewed)
    review(session, session.scalars(reviewed.order_by(DialogRow.id)).all(), None)


def conclude_again(session: Session, replay: ReplayRow) -> None:
    """Its conclusion follows people. Its turns and figures stay as measured, to serve as a baseline."""
    query = sa.select(TranscriptRow.result, TranscriptRow.review).join(DialogRow)
    rows = session.execute(
        query.where(TranscriptRow.replay_id == replay.id, *_IS_OVERRULED).order_by(DialogRow.id)
    )
    reviews = {result["dialog_id"]: given for result, given in rows if result and given}
    report = dict(cast(Json, replay.report))
    report |= report.pop("before_overrules", {})
    if reviews:
        measured = report["before_overrules"] = {
            key: report[key] for key in ("conclusion", "summary", "notes")
        }
        report["conclusion"], report["summary"] = _conclusion(session, replay, cast(Report, report), reviews)
        report["notes"] = [
            *(_described(name, given) for name, given in reviews.items()),
            msg("The figures are those from before people's verdicts: {summary}", measured["summary"]),
            *measured["notes"],
        ]
    replay.report = report
    headline = {"conclusion": report["conclusion"], "summary": report["summary"], "overruled": len(reviews)}
    replay.headline = cast(Json, replay.headline) | headline


def _conclusion(
    session: Session, replay: ReplayRow, report: Report, reviews: dict[str, Json]
) -> tuple[Conclusion, str]:
    if failed := sum(given["outcome"] == "failed" for given in reviews.values()):
        return "regression", msg("A person failed {n:,} dialog.|A person failed {n:,} dialogs.", failed)
    passed = msg("A person passed {n:,} dialog.|A person passed {n:,} dialogs.", len(reviews))
    if report["conclusion"] not in ("regression", "incomplete"):
        return report["conclusion"], joined(" ", [passed, report["summary"]])
    # Copies, since a comparison with the baseline marks the turns.
    results = [dialog.copy() for dialog in report["dialogs"]]
    for dialog in results:
        is_passed = dialog["dialog_id"] in reviews
        dialog["turns"] = [
            _cleared(turn) if is_passed and has_answer(turn) else turn.copy() for turn in dialog["turns"]
        ]
        dialog["degraded_turns"] = 0 if is_passed else dialog["degraded_turns"]
    given = {name: value for name, value in replay.options.items() if name in Options.declared()}
    gate = Options.of(given | {"baseline": None})
    again = build_report(results, gate, {}, baseline=_baseline(session, replay, results))
    suite = suite_from_json(session.get_one(VersionRow, replay.version_id).suite, stored=True)
    gate_by_rules(again, suite.rules)
    if "budget" in report and report["budget"]["ran_out"]:
        worsen(again, "incomplete")
    return again["conclusion"], joined(" ", [passed, again["summary"]])


def _cleared(turn: TurnResult) -> TurnResult:
    """As if nothing had been found in it."""
    sound = turn.copy()
    sound.update({"verdict": "same", "reasons": [], "sem_sim": None, "flagged_answers": 0})
    sound.pop("change", None)
    sound["rules"] = [{"rule": verdict["rule"], "holds": True} for verdict in turn.get("rules", ())]
    return sound


def _baseline(session: Session, replay: ReplayRow, results: Sequence[DialogResult]) -> Report | None:
    """Degraded only in the turns that `results` still mark so.

    The reference may have changed between the two runs, and a passed dialog must not count as an improvement.
    """
    report = session.scalar(sa.select(ReplayRow.report).where(ReplayRow.id == replay.options.get("baseline")))
    if not report:
        return None
    changes = {(d["dialog_id"], turn["turn"]): turn.get("change") for d in results for turn in d["turns"]}
    for dialog in report["dialogs"]:
        dialog["turns"] = [
            turn
            if turn["verdict"] != "degraded"
            or changes.get((dialog["dialog_id"], turn["turn"])) in ("still_degraded", "improved")
            else _cleared(turn)
            for turn in dialog["turns"]
        ]
    return cast(Report, report)


def _described(dialog_id: str, given: Json) -> str:
    if given["outcome"] == "passed":
        return _with_note(msg("A person passed the dialog {name}.", dialog_id), given)
    return _with_note(msg("A person failed the dialog {name}.", dialog_id), given)


def _with_note(sentence: str, given: Json) -> str:
    return joined(" ", [sentence, given["note"]]) if given["note"] else sentence
