"""The conversations that each version is owed, and what they add up to."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased, undefer

from turnproof.checks.rates import rate_from_counts, status_from_counts
from turnproof.checks.results import RuleRate
from turnproof.errors import InputError
from turnproof.server.store import dialogs
from turnproof.server.store.tables import (
    AgentRow,
    EarlierRepeatRow,
    RepeatRow,
    RuleCountRow,
    RunRow,
    VersionRow,
)
from turnproof.suite import Rule, Simulation
from turnproof.wire.dialogs import dialog_from_json

Status = Literal["running", "passed", "failed", "incomplete"]

_TELLING_FIRST = ("failed", "error", "undecided", "void", "passed")
# A person who passes a conversation against the machine passes each of its answers.
_PARDONED = RepeatRow.overruled & (RepeatRow.outcome == "passed")
_RULE_SUMS = (
    sa.func.sum(sa.case((_PARDONED, RuleCountRow.answers), else_=RuleCountRow.passed)),
    sa.func.sum(sa.case((_PARDONED, 0), else_=RuleCountRow.failed)),
    sa.func.sum(RuleCountRow.answers),
)


@dataclass
class Tally:
    """One simulation's repeats, counted by outcome, or as `open` or `cancelled`."""

    min_pass_rate: float
    counts: Counter[str] = field(default_factory=Counter)
    #: The statuses of the rules that it answers for. Its own pass rate excuses none of them.
    rules: list[Status] = field(default_factory=list)
    overruled: int = 0

    @property
    def repeats(self) -> int:
        return self.counts.total()

    @property
    def finished(self) -> int:
        return self.repeats - self.counts["open"] - self.counts["cancelled"]

    @property
    def status(self) -> Status:
        if self.counts["open"]:
            return "running"
        own = status_from_counts(
            self.counts["passed"], self.counts["failed"], self.repeats, self.min_pass_rate
        )
        return overall([own, *self.rules])

    @property
    def is_telling(self) -> bool:
        """Whether its status is the agent's doing, and not that of a run that goes on or was cancelled."""
        if self.status == "incomplete":
            return self.finished > self.counts["passed"] or not self.counts["cancelled"]
        return self.status != "running"


def overall(statuses: Collection[Status]) -> Status:
    """With no results nothing has passed."""
    worst_first: tuple[Status, ...] = ("running", "failed", "incomplete", "passed")
    return next((status for status in worst_first if status in statuses), "incomplete")


def tallies(session: Session, version_ids: Collection[int]) -> dict[int, dict[str, Tally]]:
    """By version and simulation."""
    groups = (
        RepeatRow.version_id,
        RepeatRow.simulation,
        RepeatRow.min_pass_rate,
        RepeatRow.state,
        RepeatRow.outcome,
        RepeatRow.overruled,
    )
    query = sa.select(*groups, sa.func.count()).where(RepeatRow.version_id.in_(version_ids)).group_by(*groups)
    found: dict[int, dict[str, Tally]] = defaultdict(dict)
    for version_id, name, rate, state, outcome, overruled, count in session.execute(query.order_by(*groups)):
        tally = found[version_id].setdefault(name, Tally(rate))
        tally.counts[outcome or state] += count
        tally.overruled += count if overruled else 0
    for version_id, name, status in _missed_rules(session, version_ids):
        if name in found[version_id]:  # a run may have been planned between the two queries
            found[version_id][name].rules.append(status)
    return found


def _missed_rules(session: Session, version_ids: Collection[int]) -> Iterator[tuple[int, str, Status]]:
    """A rule is decided over all of a version's answers. The simulations under its rate get its status."""
    rule = RepeatRow.version_id, RuleCountRow.rule, RuleCountRow.min_pass_rate
    query = sa.select(*rule, RepeatRow.simulation, *_RULE_SUMS).join_from(RuleCountRow, RepeatRow)
    query = query.where(RepeatRow.version_id.in_(version_ids)).group_by(*rule, RepeatRow.simulation)
    counts: dict[tuple[int, int, float], dict[str, tuple[int, int, int]]] = defaultdict(dict)
    for version_id, place, rate, name, passed, failed, answers in session.execute(query):
        counts[version_id, place, rate][name] = passed, failed, answers
    for (version_id, _, rate), by_simulation in counts.items():
        passed, failed, answers = (sum(each) for each in zip(*by_simulation.values(), strict=True))
        status = status_from_counts(passed, failed, answers, rate)
        for name, own in by_simulation.items():
            if status_from_counts(*own, rate) != "passed":
                yield version_id, name, status


def rule_rates(session: Session, version: VersionRow, rules: Sequence[Rule]) -> list[RuleRate]:
    """Over the answers of the repeats that have ended."""
    query = sa.select(RuleCountRow.rule, *_RULE_SUMS).join_from(RuleCountRow, RepeatRow)
    query = query.where(RepeatRow.version_id == version.id).group_by(RuleCountRow.rule)
    rows = session.execute(query.order_by(RuleCountRow.rule)).all()
    return [rate_from_counts(rules[row[0]], *row[1:]) for row in rows]


def count_rules(session: Session, repeat: RepeatRow, rates: Sequence[RuleRate]) -> None:
    session.add_all(
        RuleCountRow(
            repeat_id=repeat.id,
            rule=place,
            min_pass_rate=rate["min_pass_rate"],
            passed=rate["passed"],
            failed=rate["failed"],
            answers=rate["passed"] + rate["failed"] + rate["unchecked"],
        )
        for place, rate in enumerate(rates)
    )


def first_of_each(session: Session, version: VersionRow, count: int) -> Sequence[RepeatRow]:
    wanted = RepeatRow.version_id == version.id, RepeatRow.number <= count
    return session.scalars(sa.select(RepeatRow).where(*wanted).order_by(RepeatRow.number)).all()


def earlier(session: Session, version: VersionRow, count: int) -> Sequence[tuple[EarlierRepeatRow, int, int]]:
    """The latest few of each simulation, oldest first, each with its simulation's passes and total."""
    own = EarlierRepeatRow.simulation
    passed = (
        sa.func.count().filter(EarlierRepeatRow.outcome == "passed").over(partition_by=own).label("passed")
    )
    age = sa.func.row_number().over(partition_by=own, order_by=EarlierRepeatRow.id.desc()).label("age")
    query = sa.select(EarlierRepeatRow, passed, sa.func.count().over(partition_by=own).label("total"), age)
    ranked = query.where(EarlierRepeatRow.version_id == version.id).subquery()
    latest = sa.select(aliased(EarlierRepeatRow, ranked), ranked.c.passed, ranked.c.total)
    return session.execute(latest.where(ranked.c.age <= count).order_by(ranked.c.id)).all()


def assessments(session: Session, version: VersionRow) -> dict[str, tuple[float | None, str | None]]:
    """By simulation: the mean score, and one reason, of the worst outcome that it has."""
    reasons = (sa.func.min(RepeatRow.reason).filter(RepeatRow.outcome == each) for each in _TELLING_FIRST)
    query = sa.select(RepeatRow.simulation, sa.func.avg(RepeatRow.score), sa.func.coalesce(*reasons))
    rows = session.execute(query.where(RepeatRow.version_id == version.id).group_by(RepeatRow.simulation))
    return {name: (score and round(score, 1), reason) for name, score, reason in rows}


def tokens_spent(session: Session, version: VersionRow) -> int:
    return sum(session.scalars(sa.select(RunRow.tokens).where(RunRow.version_id == version.id)))


def plan(session: Session, version: VersionRow, simulations: Sequence[Simulation]) -> dict[int, int]:
    """New repeats; these simulations' last ones are set aside. Gives each one's number by its id."""
    if not simulations:
        return {}
    replaced = _chosen(version, [each.name for each in simulations])
    kept = ("version_id", "simulation", "number", "outcome", "overruled", "dialog_id")
    finished = sa.select(*(getattr(RepeatRow, name) for name in kept)).where(
        *replaced, RepeatRow.state == "done"
    )
    session.execute(sa.insert(EarlierRepeatRow).from_select(kept, finished.order_by(RepeatRow.number)))
    session.execute(sa.delete(RepeatRow).where(*replaced))
    run = RunRow(version_id=version.id)
    session.add(run)
    session.flush()
    shared = {"run_id": run.id, "version_id": version.id}
    rows = [
        {**shared, "simulation": each.name, "number": number, "min_pass_rate": each.min_pass_rate}
        for each in simulations
        for number in range(1, each.repeats + 1)
    ]
    return dict(session.execute(sa.insert(RepeatRow).returning(RepeatRow.id, RepeatRow.number), rows).all())


def cancel(session: Session, version: VersionRow, names: Collection[str] | None = None) -> list[int]:
    unfinished = sa.select(RepeatRow).where(*_chosen(version, names), RepeatRow.state == "open")
    rows = session.scalars(unfinished.options(undefer(RepeatRow.progress)).with_for_update()).all()
    for row in rows:
        row.state = "cancelled"
        keep_interrupted(session, row)
    return [row.id for row in rows]


def keep_interrupted(session: Session, repeat: RepeatRow) -> None:
    progress, repeat.progress = repeat.progress, None
    try:
        dialog = progress and dialog_from_json(progress)
    except InputError:
        return  # past the limits of a log, which must not block the next attempt or the next save
    if not dialog:
        return
    version = session.get_one(VersionRow, repeat.version_id)
    entry = dialogs.entry(
        dialog,
        "simulation",
        agent=session.get_one(AgentRow, version.agent_id).name,
        version=version.number,
        simulation=repeat.simulation,
        interrupted=True,
    )
    dialogs.add(session, [entry])


def _chosen(version: VersionRow, names: Collection[str] | None) -> list[sa.ColumnElement[bool]]:
    by_name = [] if names is None else [RepeatRow.simulation.in_(names)]
    return [RepeatRow.version_id == version.id, *by_name]
