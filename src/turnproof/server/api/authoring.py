"""Help with writing simulations: drafts, advice on a goal, and a simulation made from a dialog."""

import asyncio
from itertools import chain, count
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field, ValidationError

from turnproof.errors import blaming, fault_text
from turnproof.messages.terms import term
from turnproof.server import limits
from turnproof.server.api.agents import SavedAgent, saved
from turnproof.server.api.aside import aside
from turnproof.server.api.common import AgentName, Caller, Id, Shape, TheSite
from turnproof.server.refusals import Invalid
from turnproof.server.saving import Edit, Precondition, tag_of
from turnproof.server.site import Setup, Site, load_setup
from turnproof.server.store import agents, dialogs
from turnproof.simulate.drafting.coverage import Uncovered
from turnproof.simulate.drafting.from_dialog import is_labelled_failed, simulation_from_dialog
from turnproof.simulate.drafting.goals import goal_warnings
from turnproof.simulate.drafting.proposals import draft
from turnproof.suite import Simulation, suite_from_json, suite_to_json
from turnproof.text.quoting import shorten
from turnproof.wire.dialogs import dialog_from_json

router = APIRouter(tags=["Simulations"])


class DraftRequest(Shape):
    count: int = Field(default=5, ge=1, le=20)
    hint: str | None = Field(default=None, max_length=2000)
    """One more thing to test, in your words. It needs a simulator model."""


class Drafts(Shape):
    simulations: list[dict[str, Any]]
    """As in a suite; not saved."""
    uncovered: Uncovered
    """What no saved simulation covers."""
    by_model: bool
    model_failure: str | None
    """Why the simulator model wrote none of them, or not all."""
    notes: list[str]


class Unfinished(Shape, extra="allow"):
    """A simulation that is still being written."""

    name: str = ""
    goal: str = Field(max_length=10_000)


class GoalRequest(Shape):
    simulation: Unfinished


class GoalWarning(Shape):
    kind: Literal["compound", "duplicate", "unsupported"]
    message: str


class GoalReview(Shape):
    warnings: list[GoalWarning]
    split: list[str]
    """The parts of a compound goal."""


class Proposal(Shape):
    simulation: dict[str, Any]
    failed: bool
    """The dialog failed, so the simulation does not ask for its answers."""


class Target(Shape):
    agent: AgentName


class ExtendedAgent(SavedAgent):
    simulation: str
    """The new simulation's name."""


@router.post("/agents/{name}/drafts")
@aside
async def draft_simulations(name: AgentName, site: TheSite, wanted: DraftRequest | None = None) -> Drafts:
    """Propose simulations that the agent lacks: by the simulator model, or without one from its tools."""
    setup = await asyncio.to_thread(lambda: site.ready(site.newest(name)))
    suite, wanted = setup.suite, wanted or DraftRequest()
    if suite.simulator:
        async with site.connect(
            suite.simulator, setup.keys.get("simulator"), setup.settings.limits()
        ) as client:
            with blaming(term("simulator")):
                drafted = await draft(suite, client, wanted.count, wanted.hint)
    else:
        drafted = await draft(suite, None, wanted.count)
    return Drafts(
        simulations=[suite_to_json(simulation) for simulation in drafted.simulations],
        uncovered=drafted.gaps,
        by_model=bool(suite.simulator),
        model_failure=drafted.model_failure,
        notes=list(drafted.notes),
    )


@router.post("/agents/{name}/goal-review")
def review_goal(name: AgentName, request: GoalRequest, site: TheSite) -> GoalReview:
    """Whether a goal is compound, repeats another, or has no tool or instruction behind it."""
    suite, asked = site.newest(name).suite, request.simulation
    others = [simulation for simulation in suite.simulations if simulation.name != asked.name]
    candidate = _as_far_as_it_goes(asked)
    warnings = goal_warnings(suite.model_copy(update={"simulations": [*others, candidate]}))
    own = [warning for warning in warnings if warning.simulation == asked.name]
    return GoalReview(
        warnings=[GoalWarning(kind=warning.kind, message=warning.text) for warning in own],
        split=[part for warning in own for part in warning.split],
    )


@router.get("/dialogs/{id}/simulation")
def propose_simulation(id: Id, site: TheSite, agent: AgentName | None = None) -> Proposal:
    """A simulation that follows this dialog; not saved. For `agent`, it has mocks and a free name."""
    return _proposal(site, id, site.newest(agent) if agent else None, has_arbiter=True)


@router.post("/dialogs/{id}/simulation")
def adopt_simulation(
    id: Id, target: Target, site: TheSite, caller: Caller, response: Response
) -> ExtendedAgent:
    """Add that simulation to an agent, as a new version."""
    with site.database.read() as session:
        version = agents.version(session, agents.get(session, target.agent))
        stored, setup = version.suite, load_setup(session, version)
    simulation = _proposal(site, id, setup, has_arbiter=bool(setup.suite.arbiter)).simulation
    suite = suite_from_json({**stored, "simulations": [*stored.get("simulations", []), simulation]})
    unchanged = Precondition(if_match=tag_of(version.agent_id, version.number))
    agent = saved(site, target.agent, Edit(suite, caller.name), unchanged, response)
    return ExtendedAgent(**vars(agent), simulation=simulation["name"])


def _as_far_as_it_goes(asked: Unfinished) -> Simulation:
    """Its facts, script and checks bear on the advice, unless one of them is not valid yet."""
    fields = {key: value for key, value in asked.model_dump().items() if value}
    try:
        simulation = Simulation.model_validate({"success": "?", **fields, "name": "?"})
    except ValidationError:
        return Simulation.model_construct(name=asked.name, goal=asked.goal)
    return simulation.model_copy(update={"name": asked.name})


def _proposal(site: Site, id_: int, setup: Setup | None, *, has_arbiter: bool) -> Proposal:
    with site.database.read() as session:
        row, transcript = dialogs.find(session, id_)
        dialog, review = dialog_from_json(transcript.dialog), transcript.review or {}
    failed = row.outcome == "failed" or (not review and is_labelled_failed(dialog))
    existing = {each.name: each for each in setup.suite.simulations} if setup else {}
    stem = shorten(dialog.id, limits.NAME_LENGTH - 10).strip()
    name = next(each for each in chain([stem], (f"{stem}-{n}" for n in count(2))) if each not in existing)
    try:
        made = simulation_from_dialog(
            dialog, name, setup.agent if setup else None, has_arbiter=has_arbiter, failed=failed
        )
    except ValidationError as error:
        raise Invalid(
            "This dialog gives no valid simulation: {error}.", fault_text(error.errors()[0])
        ) from None
    if setup and row.agent == setup.name and (origin := existing.get(row.simulation or "")):
        # The answers depend on that simulation's setting, and the criteria that they broke say what is right.
        broke_them = failed and row.verdict == "failed"
        kept = ("arguments", "state", *(("success", "failure", "checks") if broke_them else ()))
        update = {key: getattr(origin, key) for key in kept}
        made = made.model_copy(update=update | {"mocks": origin.mocks or made.mocks})
    if failed and review.get("note"):
        made = made.model_copy(update={"failure": f"{made.failure or ''}\n{review['note']}".strip()})
    return Proposal(simulation=suite_to_json(made), failed=failed)
