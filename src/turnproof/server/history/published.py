"""Runs that were made elsewhere, such as in CI."""

import hashlib
from datetime import UTC, datetime
from functools import cache
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json
from sqlalchemy.orm import Session

from turnproof.errors import first_fault
from turnproof.messages import msg, reading_in
from turnproof.messages.stored import all_localized, with_codes
from turnproof.replay import results as replay
from turnproof.server.history.figures import report_figures, rises_of
from turnproof.server.history.points import Figures
from turnproof.server.refusals import Invalid, NotFound
from turnproof.server.store import agents
from turnproof.server.store.tables import AgentRow, Json, PublishedRow, VersionRow
from turnproof.simulate import results as simulate
from turnproof.suite import AgentDefinition, Suite

_adapter = cache(TypeAdapter[Any])


def checked(sent: Json, label: str | None, commit: str | None) -> PublishedRow:
    """A row for a report.json or a simulations.json, which pages will be able to show."""
    digest = _digest(sent, label, commit)
    shape, known = (
        (simulate.Results, simulate.FORMAT) if "simulations" in sent else (replay.Report, replay.FORMAT)
    )
    try:
        if sent.get("format", 0) > known:
            raise Invalid.at("report", message=msg("was written by a newer Turnproof. Upgrade the server"))
        _adapter(shape).validate_python(sent, strict=True)
        report = with_codes(sent, sent.pop("codes", []))
        with reading_in("ru"):
            all_localized(report)
        figures = report_figures(report)
        Figures.model_validate(figures | {"rises": rises_of(report, report)})
        created = datetime.fromisoformat(report["created"]).astimezone(UTC)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        cause = first_fault(error) if isinstance(error, ValidationError) else repr(error)
        raise Invalid.at("report", message=msg("is not a report of Turnproof ({cause})", cause)) from None
    return PublishedRow(
        digest=digest,
        release=_digest(label, commit) if label or commit else digest,
        series=_digest(figures["kind"], figures["subject"]),
        label=label,
        commit=commit,
        created=created,
        figures=figures,
        report=report,
    )


def earlier_report(session: Session, agent: str, run: PublishedRow) -> Json | None:
    """Of the same reference or suite, in the release before."""
    earlier = (
        sa.select(PublishedRow.report)
        .join(AgentRow)
        .where(
            AgentRow.name == agent,
            PublishedRow.series == run.series,
            PublishedRow.release != run.release,
            PublishedRow.created <= run.created,
        )
    )
    return session.scalar(earlier.order_by(PublishedRow.created.desc(), PublishedRow.id.desc()).limit(1))


def add(session: Session, name: str, run: PublishedRow) -> PublishedRow:
    """`run`, or its twin if it was sent before."""
    agents.reserve(session, name)
    if not (agent := agents.find(session, name)):
        agent = agents.create(session, name)
        agents.add_version(session, agent, VersionRow(author=run.author), Suite(agent=AgentDefinition()))
    run.agent_id = agent.id
    same = PublishedRow.agent_id == run.agent_id, PublishedRow.digest == run.digest
    if twin := session.scalar(sa.select(PublishedRow).where(*same)):
        return twin
    session.add(run)
    session.flush()
    return run


def get(session: Session, agent: str, id_: int) -> PublishedRow:
    run = session.get(PublishedRow, id_)
    if run and run.agent_id == agents.get(session, agent).id:
        return run
    raise NotFound("{name} has no published run {id}.", agent, id_)


def _digest(*values: object) -> str:
    return hashlib.sha256(to_json(values)).hexdigest()
