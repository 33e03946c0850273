"""Help with writing simulations: drafts, advice on a goal, and a simulation made from a dialog."""

import asyncio
from itertools import chain, count
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field, ValidationError

from turnproof.errors import fault_text
from turnproof.logs import dialog_from_json
from turnproof.server import limits
from turnproof.server.api.agents import SavedAgent, saved
from turnproof.server.api.aside import aside
from turnproof.server.api.common import AgentName, Caller, Id, Shape, TheSite
from turnproof.server.refusals import Invalid
from turnproof.server.saving import Edit, Precondition
from turnproof.server.site import Site
from turnproof.server.store import agents, dialogs
from turnproof.simulate.drafting.coverage import Uncovered
from turnproof.simulate.drafting.goals import goal_warnings
from turnproof.simulate.drafting.proposals import draft
from turnproof.simulate.recorded import simulation_from_dialog
from turnproof.suite import AgentDefinition, Simulation, suite_from_json, suite_to_json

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
    site.permissions.check(suite)
    if suite.simulator:
        async with site.connect(
            suite.simulator, setup.keys.get("simulator"), setup.settings.limits()
        ) as client:
            drafted = await draft(suite, client, wanted.count, wanted.hint)
    else:
        drafted = await draft(suite, None, wanted.count)
    return Drafts(
        simulations=[suite_to_json(simulation) for simulation in drafted.simulations],
        uncovered=drafted.gaps,
        by_model=bool(suite.simulator),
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
def propose_simulation(id: Id, site: TheSite) -> Proposal:
    """A simulation that follows this dialog; not saved."""
    return Proposal(simulation=suite_to_json(_from_dialog(site, id)))


@router.post("/dialogs/{id}/simulation")
def adopt_simulation(
    id: Id, target: Target, site: TheSite, caller: Caller, response: Response
) -> ExtendedAgent:
    """Add that simulation to an agent, as a new version."""
    with site.database.read() as session:
        version = agents.version(session, agents.get(session, target.agent))
        existing = version.suite.get("simulations", [])
    simulation = suite_to_json(_from_dialog(site, id, suite_from_json(version.suite, stored=True).agent))
    taken, stem = {each["name"] for each in existing}, simulation["name"][: limits.NAME_LENGTH - 10]
    name = next(each for each in chain([stem], (f"{stem}-{n}" for n in count(2))) if each not in taken)
    suite = suite_from_json({**version.suite, "simulations": [*existing, {**simulation, "name": name}]})
    unchanged = Precondition(if_match=str(version.number))
    agent = saved(site, target.agent, Edit(suite, caller.name), unchanged, response)
    return ExtendedAgent(**vars(agent), simulation=name)


def _as_far_as_it_goes(asked: Unfinished) -> Simulation:
    """Its facts, script and checks bear on the advice, unless one of them is not valid yet."""
    fields = {key: value for key, value in asked.model_dump().items() if value}
    try:
        simulation = Simulation.model_validate({"success": "?", **fields, "name": "?"})
    except ValidationError:
        return Simulation.model_construct(name=asked.name, goal=asked.goal)
    return simulation.model_copy(update={"name": asked.name})


def _from_dialog(site: Site, id_: int, agent: AgentDefinition | None = None) -> Simulation:
    with site.database.read() as session:
        dialog = dialog_from_json(dialogs.find(session, id_)[1].dialog)
    try:
        return simulation_from_dialog(dialog, agent=agent)
    except ValidationError as error:
        raise Invalid(
            "This dialog gives no valid simulation: {error}.", fault_text(error.errors()[0])
        ) from None
