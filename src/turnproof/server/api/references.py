"""References: their dialogs, revisions and samples."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from fastapi import APIRouter, Query, Response
from pydantic import Field
from sqlalchemy.orm import Session

from turnproof.dialog import Dialog, final_text
from turnproof.logs import dialog_lines
from turnproof.messages import msg
from turnproof.server import keeping, limits
from turnproof.server.api.common import (
    AgentName,
    Caller,
    Id,
    Items,
    Name,
    Number,
    Page,
    Paging,
    Shape,
    TheSite,
    Window,
    download,
    downloads,
)
from turnproof.server.refusals import Conflict, Invalid
from turnproof.server.replaying import dialogs_to_sample, replay_inputs
from turnproof.server.site import load_setup
from turnproof.server.store import agents, dialogs, references, samplings
from turnproof.server.store.samplings import SampleOptions
from turnproof.server.store.tables import ReplayRow, ReplayState, RevisionRow, SamplingRow
from turnproof.wire.dialogs import dialog_from_json, dialog_to_json

router = APIRouter(tags=["References"], prefix="/references")


class Reference(Shape):
    id: int
    name: str
    revision: int
    dialogs: int
    turns: int
    updated: datetime
    on_save: list[str]
    """Agents whose every save replays it."""


class Sampling(Shape):
    state: ReplayState
    revision: int
    """The one that it asks, and once it has ended the one that it left."""
    dialogs: int
    finished: int
    notes: list[str]
    error: str | None


class ReferenceDetails(Reference):
    sampling: Sampling | None
    """The latest job that added samples."""


class Kept(Reference):
    added: int
    """Without the dialogs that it already held, and those that were skipped."""


class Selection(Shape, keeping.Decisions):
    name: Name
    dialogs: list[Number] = Field(min_length=1, max_length=limits.REFERENCE_DIALOGS)
    """Ids in Audit."""


class ReferenceChange(Shape):
    name: Name | None = None
    on_save: list[AgentName] | None = Field(default=None, max_length=1000)


class DialogFilters(Window):
    revision: Number | None = None
    """The newest by default."""
    q: str = Field(default="", max_length=500)
    """A part of a dialog's id or text, or of an accepted answer or a sample."""
    tag: str | None = None
    twins: bool = False
    """Only the dialogs that have a twin."""


class HeldDialog(Shape):
    dialog_id: str
    tags: list[str]
    turns: int
    samples: int
    twin: str | None
    """Another dialog with the same messages of the client, and other answers."""
    messages: list[dict[str, Any]]
    """As in a native log."""


class HeldDialogs(Page[HeldDialog]):
    tags: dict[str, int]
    """The dialogs of each tag. This and `twins` count the whole revision, whatever the filters."""
    twins: int


class Edit(Shape):
    action: Literal["remove", "tag", "untag"]
    dialogs: list[str] = Field(min_length=1, max_length=limits.REFERENCE_DIALOGS)
    """Their `dialog_id`s."""
    tag: Name | None = None


class Revision(Shape):
    number: int
    action: references.Action
    details: dict[str, Any]
    """How many dialogs were `added`, `changed` and `removed`, with `examples`; and the `replay`, `tag`,
    `revision`, or `agent` and `version`, that it was done with."""
    author: str | None
    created: datetime


class SampleRequest(SampleOptions):
    agent: AgentName
    version: Number = Field(description="The one that wrote the reference: all that it says will pass.")


@router.get("")
def list_references(site: TheSite) -> Items[Reference]:
    """Every named set of reference dialogs."""
    with site.database.read() as session:
        return Items(items=[Reference.model_validate(row) for row in references.every(session)])


@router.post("")
def extend_reference(selection: Selection, site: TheSite, caller: Caller) -> Kept:
    """Copy dialogs from Audit, oldest first, into the reference of this name, which is made if it is new."""
    with site.database.read() as session:
        found = (dialogs.find(session, id_) for id_ in sorted(set(selection.dialogs)))
        chosen = [(dialog_from_json(transcript.dialog), row) for row, transcript in found]
    with site.database.write() as session:
        reference, added = keeping.keep(session, selection.name, chosen, selection, caller.name)
        return Kept(**dict(Reference.model_validate(reference)), added=added)


@router.get("/{id}")
def get_reference(id: Id, site: TheSite) -> ReferenceDetails:
    """A reference, and the progress of its samples."""
    with site.database.read() as session:
        return _describe(session, id)


@router.patch("/{id}")
def change_reference(id: Id, change: ReferenceChange, site: TheSite) -> Reference:
    """Rename a reference, or choose the agents that replay it on every save."""
    with site.database.write() as session:
        references.reserve(session)
        reference = references.get(session, id)
        if change.name:
            if references.named(session, change.name) not in (None, reference):
                raise Invalid.at("name", message=msg("another reference has this name"))
            reference.name = change.name
        if change.on_save is not None:
            reference.on_save = [agents.get(session, name).name for name in dict.fromkeys(change.on_save)]
        return Reference.model_validate(reference)


@router.delete("/{id}", status_code=204)
def delete_reference(id: Id, site: TheSite) -> None:
    """Delete a reference, its revisions and its replays' reports."""
    with site.queue.change() as change:
        references.reserve(change.session)
        change.stop_replays(ReplayRow.reference_id == id)
        change.stop_sampling(id)
        change.session.delete(references.get(change.session, id))


@router.get("/{id}/export", **downloads("application/jsonl"))
def export_reference(id: Id, site: TheSite, revision: Annotated[Number | None, Query()] = None) -> Response:
    """A native log, with the accepted answers and the samples, for `turnproof replay --gt`."""
    with site.database.read() as session:
        reference = references.get(session, id)
        held = references.dialogs(session, references.within(reference, revision))
    return download(b"".join(map(dialog_lines, held)), f"{reference.name}.jsonl", "application/jsonl")


@router.get("/{id}/dialogs")
def list_held_dialogs(id: Id, filters: Annotated[DialogFilters, Query()], site: TheSite) -> HeldDialogs:
    """The dialogs of one revision, in the order that they were added."""
    with site.database.read() as session:
        held = references.dialogs(session, references.within(references.get(session, id), filters.revision))
    twins = keeping.twins_among(held)
    found = [
        dialog
        for dialog in held
        if (not filters.tag or filters.tag in dialog.tags)
        and (not filters.twins or dialog.id in twins)
        and (not filters.q or _mentions(dialog, filters.q))
    ]
    items = [
        HeldDialog(
            dialog_id=dialog.id,
            tags=list(dialog.tags),
            turns=len(dialog.turns),
            samples=sum(len(turn.samples) for turn in dialog.turns),
            twin=twins.get(dialog.id),
            messages=dialog_to_json(dialog)["messages"],
        )
        for dialog in found[filters.offset : filters.offset + filters.limit]
    ]
    tags = Counter(tag for dialog in held for tag in dialog.tags)
    return HeldDialogs(total=len(found), items=items, tags=dict(tags.most_common()), twins=len(twins))


def _mentions(dialog: Dialog, query: str) -> bool:
    texts = [dialog.id]
    for message in dialog.messages:
        texts += [message.content, *message.also, *map(final_text, message.samples)]
        texts += (f"{call.name} {call.arguments}" for call in message.tool_calls)
    wanted, whole = (text.casefold().replace("ё", "е") for text in (query, "\n".join(texts)))
    return wanted in whole


@router.get("/{id}/revisions")
def list_revisions(id: Id, window: Paging, site: TheSite) -> Page[Revision]:
    """Newest first."""
    own = sa.select(RevisionRow).where(RevisionRow.reference_id == id).order_by(RevisionRow.number.desc())
    with site.database.read() as session:
        total = references.get(session, id).revision
        rows = session.scalars(own.limit(window.limit).offset(window.offset))
        return Page(total=total, items=[Revision.model_validate(row) for row in rows])


@router.post("/{id}/revisions")
def edit_dialogs(id: Id, edit: Edit, site: TheSite, caller: Caller) -> Reference:
    """Take dialogs out, or give or take a tag."""
    if edit.action != "remove" and not edit.tag:
        raise Invalid.at("tag", message=msg("is required"))
    with site.database.write() as session:
        references.reserve(session)
        reference = references.get(session, id)
        held = references.held(session, references.within(reference), references.among(edit.dialogs))
        for name in set(edit.dialogs) - held.keys():
            raise Conflict("{name} does not hold the dialog {dialog}.", reference.name, name)
        wanted = {name: _edited(each, edit) for name, each in held.items()}
        references.revise(session, reference, wanted, edit.action, caller.name, tag=edit.tag)
        return Reference.model_validate(reference)


def _edited(held: references.Held, edit: Edit) -> references.Held | None:
    if edit.action == "remove" or not edit.tag:
        return None
    tags = held.dialog.tags
    if (edit.tag in tags) == (edit.action == "tag"):
        return held
    wanted = [*tags, edit.tag] if edit.action == "tag" else [tag for tag in tags if tag != edit.tag]
    return replace(held, dialog=held.dialog.tagged(wanted))


@router.post("/{id}/revisions/{number}/undo")
def undo_revision(id: Id, number: Id, site: TheSite, caller: Caller) -> Reference:
    """Take back this one change, in a new revision. 409 if one of its dialogs has changed again."""
    with site.database.write() as session:
        references.reserve(session)
        references.undo(session, reference := references.get(session, id), number, caller.name)
        return Reference.model_validate(reference)


@router.post("/{id}/revisions/{number}/restore")
def restore_revision(id: Id, number: Id, site: TheSite, caller: Caller) -> Reference:
    """Take back every later change, in a new revision."""
    with site.database.write() as session:
        references.reserve(session)
        references.restore(session, reference := references.get(session, id), number, caller.name)
        return Reference.model_validate(reference)


@router.post("/{id}/samples")
def start_sampling(id: Id, wanted: SampleRequest, site: TheSite, caller: Caller) -> ReferenceDetails:
    """Ask the trusted version for further answers, as `turnproof sample` does. They become a revision."""
    options = wanted.model_dump(include=set(SampleOptions.model_fields))
    with site.database.read() as session:
        setup = load_setup(
            session, agents.version(session, agents.get(session, wanted.agent), wanted.version)
        )
        asked = references.get(session, id)
        target, reference, _ = replay_inputs(session, setup, asked, asked.revision, options)
    names = dialogs_to_sample(target, reference, wanted.samples)
    with site.queue.change() as change:
        session = change.session
        agents.reserve(session, wanted.agent)
        references.reserve(session)
        version = agents.version(session, agents.get(session, wanted.agent), wanted.version)
        job = SamplingRow(version_id=version.id, revision=asked.revision, options=options, author=caller.name)
        change.start_sampling(references.get(session, id), job, names)
        return _describe(session, id)


@router.post("/{id}/samples/cancel")
def cancel_sampling(id: Id, site: TheSite) -> ReferenceDetails:
    """Stop asking for samples, and add none."""
    with site.queue.change() as change:
        change.stop_sampling(id)
        return _describe(change.session, id)


def _describe(session: Session, id_: int) -> ReferenceDetails:
    reference, job = Reference.model_validate(references.get(session, id_)), samplings.of(session, id_)
    return ReferenceDetails(**dict(reference), sampling=Sampling.model_validate(job) if job else None)
