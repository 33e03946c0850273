"""An agent's history over releases, and the runs that are published to it."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter, Response
from pydantic import Field

from turnproof.report.kinds import TITLES
from turnproof.server.api.common import (
    AgentName,
    Caller,
    Id,
    Name,
    Page,
    Paging,
    Shape,
    TheSite,
    downloads,
    report_response,
)
from turnproof.server.history import published, releases
from turnproof.server.history.figures import rises_of
from turnproof.server.history.points import Release
from turnproof.server.store import agents

router = APIRouter(prefix="/agents/{name}/history", tags=["History"])


class Publication(Shape):
    label: Name | None = None
    commit: Name | None = None
    report: dict[str, Any]
    """A report.json or a simulations.json."""
    dialogs: list[tuple[str, list[dict[str, Any]]]] = Field(default_factory=list)
    """For simulations: each dialog's id and its messages."""


class PublishedRun(Shape):
    id: int
    label: str | None
    commit: str | None
    author: str
    created: datetime


@router.get("")
def list_releases(name: AgentName, site: TheSite, paging: Paging) -> Page[Release]:
    """Saved versions and published releases with their finished runs, newest first."""
    with site.database.read() as session:
        total, items = releases.newest(session, agents.get(session, name), paging.limit, paging.offset)
    return Page(total=total, items=items)


@router.post("")
def publish_run(name: AgentName, sent: Publication, site: TheSite, caller: Caller) -> PublishedRun:
    """Add a finished run. Sending it again changes nothing. An agent that is new here is created empty."""
    run = published.checked(sent.report, sent.label, sent.commit)
    run.author, run.dialogs = caller.name, sent.dialogs
    with site.database.read() as session:
        earlier = published.earlier_report(session, name, run)
    run.figures["rises"] = rises_of(run.report, earlier)
    with site.database.write() as session:
        return PublishedRun.model_validate(published.add(session, name, run))


@router.get("/{id}")
def get_published_run(name: AgentName, id: Id, site: TheSite) -> PublishedRun:
    """Whose run it is, and of which release."""
    with site.database.read() as session:
        return PublishedRun.model_validate(published.get(session, name, id))


@router.get("/{id}/report", **downloads("application/json"))
def get_published_report(name: AgentName, id: Id, site: TheSite) -> Response:
    """Its report.json or simulations.json, which can serve as a baseline."""
    with site.database.read() as session:
        run = published.get(session, name, id)
        report, dialogs = run.report, run.dialogs
    for_pages = {"dialogs": dialogs} if "simulations" in report else {"titles": TITLES}
    return report_response(report, for_pages, ran_here=False)


@router.delete("/{id}", status_code=204)
def delete_published_run(name: AgentName, id: Id, site: TheSite) -> None:
    """Delete a published run with its report."""
    with site.database.write() as session:
        session.delete(published.get(session, name, id))
