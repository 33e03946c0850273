"""Adding dialogs and answers to a reference, without those that would fail a correct agent.

Two dialogs are twins if the client says the same in both. The agent cannot give both dialogs' answers.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from turnproof.dialog import Dialog
from turnproof.logs.curation.accepting import substance, with_accepted
from turnproof.messages import msg
from turnproof.replay.accept import choose_answers
from turnproof.replay.results import Report
from turnproof.server.refusals import Conflict, Problem
from turnproof.server.store import references
from turnproof.server.store.references import Held
from turnproof.server.store.tables import DialogRow, ReferenceRow
from turnproof.server.uploading import Uploaded
from turnproof.simulate.drafting.from_dialog import is_labelled_failed


class Decisions(BaseModel):
    """Where one is needed and left out, the answer is 409 and names it."""

    failed: Literal["skip", "keep"] | None = Field(None, description="For dialogs that did not pass.")
    twins: Literal["skip", "replace", "keep"] | None = Field(
        None, description="For a dialog with the client's messages of another, and with other answers."
    )


def questions(dialog: Dialog) -> tuple[str, ...]:
    return tuple(turn.user for turn in dialog.turns)


def answers(dialog: Dialog) -> str:
    return repr(substance([message for turn in dialog.turns for message in turn.reply]))


def twins_among(dialogs: Iterable[Dialog]) -> dict[str, str]:
    """By id, one twin of each dialog that has any."""
    alike = defaultdict(list)
    for dialog in dialogs:
        alike[questions(dialog)].append(dialog)
    twins: dict[str, str] = {}
    for first, *rest in alike.values():
        if others := {each.id: first.id for each in rest if answers(each) != answers(first)}:
            twins |= dict.fromkeys((each.id for each in (first, *rest)), next(iter(others))) | others
    return twins


def _did_not_pass(dialog: Dialog, row: DialogRow) -> bool:
    """A replayed dialog has no verdict while it is in doubt."""
    if row.outcome:
        return row.outcome != "passed"
    has_error = any(turn.error for turn in dialog.turns)
    return row.interrupted or row.source == "replay" or has_error or is_labelled_failed(dialog)


def keep(
    session: Session, name: str, chosen: Sequence[tuple[Dialog, DialogRow]], decisions: Decisions, author: str
) -> tuple[ReferenceRow, int]:
    """Also gives the number of dialogs that were added."""
    held = _held(session, name)
    digests = {each.digest for each in held.values()}
    by_questions: dict[tuple[str, ...], dict[str, list[Dialog]]] = defaultdict(lambda: defaultdict(list))
    for each in held.values():
        by_questions[questions(each.dialog)][answers(each.dialog)].append(each.dialog)
    twins: list[tuple[Dialog, Dialog]] = []
    new: dict[int, Dialog] = {}
    failed, removing = [], []
    for dialog, row in chosen:
        others, has_failed = by_questions[questions(dialog)], _did_not_pass(dialog, row)
        is_held = references.digest_of(dialog) in digests or answers(dialog) in others
        if is_held or (has_failed and decisions.failed == "skip"):
            continue
        if has_failed:
            failed.append(dialog)
        if others:
            twins.append((dialog, next(iter(others.values()))[0]))
            if decisions.twins == "skip":
                continue
            if decisions.twins == "replace":
                removing += [other.id for other in chain(*others.values()) if not new.pop(id(other), None)]
                others.clear()
        others[answers(dialog)].append(dialog)
        new[id(dialog)] = dialog
    _require_decided(decisions, failed, twins)
    if not (held or new):
        raise Conflict("Every dialog was left out, so there is nothing to make a reference of.")
    return references.extend(session, name, new.values(), author, removing), len(new)


def _require_decided(decisions: Decisions, failed: list[Dialog], twins: list[tuple[Dialog, Dialog]]) -> None:
    problems = []
    if failed and not decisions.failed:
        warning = msg(
            "Dialogs that did not pass: {count:,}, such as {dialog}. In a reference their answers count as "
            "right, and a correct agent fails.",
            len(failed),
            failed[0].id,
        )
        problems.append(Problem(path=["failed"], message=warning))
    if twins and not decisions.twins:
        warning = msg(
            "Dialogs that answer another's questions differently: {count:,}, such as {dialog} beside "
            "{other}. If the two disagree, one of them fails in every replay.",
            len(twins),
            *(each.id for each in twins[0]),
        )
        problems.append(Problem(path=["twins"], message=warning))
    if problems:
        raise Conflict.listing(problems)


def keep_log(session: Session, name: str, log: Uploaded, author: str) -> tuple[int, list[str]]:
    """The reference's id, and notes. Clients do ask alike, so in a log a twin has the same id too."""
    held, new, left_out = _held(session, name), [], []
    digests = {each.digest for each in held.values()}
    for dialog in log.dialogs:
        other = held.get(dialog.id)
        if log.unredacted.get(dialog.id) in digests:
            left_out.append(dialog.id)
        elif not other or questions(other.dialog) != questions(dialog):
            new.append(dialog)
        elif other.digest != references.digest_of(dialog):
            left_out.append(dialog.id)
    reference = references.extend(session, name, new, author)
    if not left_out:
        return reference.id, []
    note = msg(
        "Dialogs of which {name} holds another copy, and that were not added to it: {count:,}, such as "
        "{dialog}. To use the new copies, take the old ones out and upload again.",
        name,
        len(left_out),
        left_out[0],
    )
    return reference.id, [note]


def unredacted_notes(session: Session, log: Uploaded) -> list[str]:
    """Redaction reaches Audit's copies, but a revision never changes."""
    return [
        msg(
            "The reference {name} keeps dialogs of this log without redaction, in its revisions and its "
            "replays. To erase them, delete it, and its replayed dialogs in Audit.",
            name,
        )
        for name in (references.holding(session, {*log.unredacted.values()}) if log.unredacted else ())
    ]


def with_answers(
    session: Session,
    reference: ReferenceRow,
    replay_id: int,
    report: Report,
    chosen: Sequence[tuple[str, int]],
    replacing: bool,
) -> dict[str, Held]:
    """The chosen turns' dialogs, once they have accepted the replay's answers."""
    turns, changes = defaultdict(set), defaultdict(list)
    for name, number in chosen:
        turns[name].add(number)
    held = references.held(session, references.within(reference), references.among(turns))
    for change in choose_answers(report, [each.dialog for each in held.values()], chosen, replacing):
        changes[change.dialog_id].append(change)
    for name, each in held.items():
        dialog = with_accepted(each.dialog, changes[name])
        pairs = zip(each.dialog.turns, dialog.turns, strict=True)
        replaced = {old.number for old, new in pairs if substance(old.reply) != substance(new.reply)}
        standing = frozenset(pair for pair in each.accepted if pair[1] not in replaced)
        held[name] = replace(each, dialog=dialog, accepted=standing | {(replay_id, n) for n in turns[name]})
    return held


def _held(session: Session, name: str) -> dict[str, Held]:
    references.reserve(session)
    reference = references.named(session, name)
    return references.held(session, references.within(reference)) if reference else {}
