"""A version's one status, from its simulations with their rules, and from its replays."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.replay.results import Conclusion
from turnproof.server.api.common import Shape
from turnproof.server.store import repeats
from turnproof.server.store.repeats import Status, Tally
from turnproof.server.store.tables import ReferenceRow, ReplayRow, ReplayState

_STATUS_OF: dict[str, Status] = {
    "running": "running",
    "regression": "failed",
    "improvement": "passed",
    "unchanged": "passed",
}


class Standing(Shape):
    status: Status
    passed: int
    """This and the other counts are of simulated conversations."""
    repeats: int
    finished: int
    overruled: int
    """Those that a person overruled."""


class ReplayStanding(Shape):
    id: int
    reference_name: str
    part: list[str]
    """The tags and dialogs that it was limited to."""
    status: Status
    state: ReplayState
    conclusion: Conclusion | None
    summary: str | None
    """Why it has this conclusion, or its error."""
    overruled: int
    reference_changed: bool
    """Whether the reference has a newer revision. The replay counts until it is made again."""


class VersionStanding(Standing):
    """Its `status` is the worst of its simulations, rules and replays."""

    replays: list[ReplayStanding]
    """The latest of each reference, and of each part of it that was replayed since."""


@dataclass(frozen=True)
class Results:
    """Of one version."""

    simulations: dict[str, Tally]
    replays: Sequence[ReplayStanding]

    def standing(self) -> dict[str, Any]:
        """The fields of `VersionStanding`."""
        statuses = [tally.status for tally in self.simulations.values()] + [r.status for r in self.replays]
        return standing(self.simulations) | {"status": repeats.overall(statuses), "replays": self.replays}


def standing(tallies: Mapping[str, Tally]) -> dict[str, Any]:
    """The fields of `Standing`, over these simulations."""
    return {
        "status": repeats.overall([tally.status for tally in tallies.values()]),
        "passed": sum(tally.counts["passed"] for tally in tallies.values()),
        "repeats": sum(tally.repeats for tally in tallies.values()),
        "finished": sum(tally.finished for tally in tallies.values()),
        "overruled": sum(tally.overruled for tally in tallies.values()),
    }


def results_of(session: Session, version_ids: Collection[int]) -> dict[int, Results]:
    tallies, replays = repeats.tallies(session, version_ids), _deciding_replays(session, version_ids)
    return {id_: Results(tallies[id_], replays[id_]) for id_ in version_ids}


def _deciding_replays(session: Session, version_ids: Collection[int]) -> dict[int, list[ReplayStanding]]:
    query = sa.select(ReplayRow, ReferenceRow.name, ReferenceRow.revision).join(
        ReferenceRow, ReferenceRow.id == ReplayRow.reference_id
    )
    query = query.where(ReplayRow.version_id.in_(version_ids)).order_by(ReplayRow.id)
    found: dict[int, list[ReplayStanding]] = defaultdict(list)
    version_of: dict[int | None, int] = {}
    for replay, name, revision in session.execute(query):
        version_of[replay.id] = replay.version_id
        headline = replay.headline or {}
        status = _STATUS_OF.get(headline.get("conclusion", replay.state), "incomplete")
        # Against its own version, a pass shows only that the version repeats itself, faults included.
        if status == "passed" and version_of.get(replay.options.get("baseline")) == replay.version_id:
            continue
        # The one that a save started is owed. Any other leaves things as they were when it is cancelled.
        if replay.state == "cancelled" and not replay.on_save:
            continue
        new = ReplayStanding(
            id=replay.id,
            reference_name=name,
            part=sorted({*replay.options.get("tag", ()), *replay.options.get("only", ())}),
            status=status,
            state=replay.state,
            conclusion=headline.get("conclusion"),
            summary=headline.get("summary", replay.error),
            overruled=headline.get("overruled", 0),
            reference_changed=replay.revision != revision,
        )
        own = found[replay.version_id]
        own[:] = [*(old for old in own if not _replaces(new, old)), new]
    return found


def _replaces(new: ReplayStanding, old: ReplayStanding) -> bool:
    return new.reference_name == old.reference_name and new.part in ([], old.part)
