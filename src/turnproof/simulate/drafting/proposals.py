"""Proposing simulations from the agent's definition."""

from dataclasses import dataclass, field
from typing import Any

from turnproof.agents.protocol import Replier
from turnproof.blocking import together
from turnproof.checks.model_replies import TEXT, NoReply, Unusable, ask, strict_object
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.simulate.drafting.coverage import Uncovered, rules_of
from turnproof.simulate.drafting.goals import GoalWarning, fingerprint, goal_warnings, scope_of, split_goal
from turnproof.simulate.drafting.outlines import Outline, agent_language, outlines
from turnproof.simulate.drafting.review import Reviewer
from turnproof.simulate.prompting import load_prompts
from turnproof.suite import AgentDefinition, Simulation, Suite
from turnproof.text.gist import language_of, stems, words
from turnproof.wire.chat import json_text

_SCHEMA = strict_object(
    goal=TEXT,
    facts={"type": "array", "items": strict_object(name=TEXT, value=TEXT)},
    success=TEXT,
    failure=TEXT,
)
_TEMPERATURE = 0.3


@dataclass
class Draft:
    simulations: list[Simulation] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: What no simulation covered before the drafts, and what none covers with them.
    gaps: Uncovered = field(default_factory=lambda: Uncovered([], []))
    left: Uncovered = field(default_factory=lambda: Uncovered([], []))
    warnings: list[GoalWarning] = field(default_factory=list)
    #: Why the model is of no use: a request failed, or none of its drafts was accepted.
    model_failure: str | None = None


async def draft(
    suite: Suite, model: Replier | None, count: int | None = None, hint: str | None = None
) -> Draft:
    """New simulations for what the suite lacks. `hint` is one more thing to test, in the user's words."""
    agent = suite.agent
    if not agent or not scope_of(agent):
        raise InputError("There is nothing to draft from: give the suite's agent `instructions` or `tools`.")
    result = Draft()
    reviewer = Reviewer(model, load_prompts(suite.prompts), result.notes)
    result.gaps = await reviewer.uncovered(suite)
    wanted = outlines(suite, agent, result.gaps)
    if model is None:
        wanted = [outline for outline in wanted if outline.fallback]
        result.notes.append(msg("With no model, only the tools' happy paths are drafted."))
    elif hint:
        wanted.insert(0, Outline(hint, {"name": "-".join(words(hint)[:5])[:100] or "new"}, {}))
    wanted = wanted[:count]
    written = [outline.fallback for outline in wanted]
    problems: list[Unusable] = []

    async def write(index: int, writer: Replier, topic: str) -> None:
        try:
            written[index] = await _ask(writer, reviewer.prompts["draft"], agent, topic)
        except Unusable as problem:
            problems.append(problem)
            outcome = msg("drafted from the schema") if written[index] else msg("left out")
            result.notes.append(
                msg(
                    "{name} is {outcome}. The model's reply: {problem}.",
                    wanted[index].fixed["name"],
                    outcome,
                    problem,
                )
            )

    requests = [write(i, model, o.topic) for i, o in enumerate(wanted) if model and o.topic]
    await together(*requests)
    grave = (each for each in problems if isinstance(each, NoReply) or len(problems) == len(requests))
    result.model_failure = next(map(str, grave), None)
    for outline, texts in zip(wanted, written, strict=True):
        if texts or outline.topic is None:
            facts = {"facts": texts.get("facts") or outline.fallback.get("facts", {})}
            _add(Simulation.model_validate(texts | facts | outline.fixed), suite, result)
    return await _reviewed(result, suite, reviewer)


async def review(suite: Suite, result: Draft) -> Draft:
    """For drafts that no model wrote."""
    reviewer = Reviewer(None, {})
    result.gaps = await reviewer.uncovered(suite)
    return await _reviewed(result, suite, reviewer)


async def _reviewed(result: Draft, suite: Suite, reviewer: Reviewer) -> Draft:
    after = suite.model_copy(update={"simulations": [*suite.simulations, *result.simulations]})
    result.left = await reviewer.uncovered(
        suite.model_copy(update={"simulations": result.simulations}), result.gaps
    )
    result.warnings = goal_warnings(after, await reviewer.wishes(after.simulations))
    return result


def _add(simulation: Simulation, suite: Suite, result: Draft) -> None:
    others = [*suite.simulations, *result.simulations]
    if twin := next((other for other in others if fingerprint(other) == fingerprint(simulation)), None):
        result.notes.append(
            msg("{name} is left out: it would play the same chat as {twin}.", simulation.name, twin.name)
        )
        return
    names = {other.name for other in others}
    candidates = (simulation.name, *(f"{simulation.name}-{number}" for number in range(2, len(names) + 3)))
    name = next(name for name in candidates if name not in names)
    result.simulations.append(simulation.model_copy(update={"name": name}))


async def _ask(model: Replier, prompt: str, agent: AgentDefinition, topic: str) -> dict[str, Any]:
    tools = [
        f"- {t.name}({', '.join(t.parameters.get('properties') or ())}): {t.description}" for t in agent.tools
    ]
    lines = ["The agent's instructions:", agent.system_prompt(), "", "Its tools:", *(tools or ["none"]), ""]
    lines.append(f"Test this: {topic}")
    if agent_language(agent) == "ru":
        lines.append("Write in Russian.")
    return await ask(model, prompt, "\n".join(lines), _SCHEMA, lambda data: _read(data, agent), _TEMPERATURE)


def _read(data: dict[str, Any], agent: AgentDefinition) -> dict[str, Any]:
    texts: dict[str, Any] = {}
    for key in ("goal", "success", "failure"):
        if not isinstance(data.get(key), str) or len(words(data[key])) < 2:
            raise Unusable('"{key}" must be a sentence', key)
        texts[key] = data[key].strip()
    if len(split_goal(texts["goal"])) > 1:
        raise Unusable('"goal" holds more than one wish')
    if words(texts["success"]) == words(texts["failure"]) or not stems(texts["goal"]):
        raise Unusable('"goal", "success" and "failure" must each say something of their own')
    if any(words(texts["goal"]) == words(rule) for rule in rules_of(agent)):
        raise Unusable('"goal" copies an instruction; it must say what the customer wants')
    if language_of(" ".join(texts.values())) != agent_language(agent):
        raise Unusable("it is not in the language of the agent's instructions")
    return {**texts, "facts": _facts(data.get("facts"))}


def _facts(facts: Any) -> dict[str, str]:
    """A server without structured output may well send a plain mapping."""
    if isinstance(facts, list):
        facts = {json_text(f["name"]): f.get("value") for f in facts if isinstance(f, dict) and f.get("name")}
    return (
        {name: json_text(value) for name, value in facts.items() if value} if isinstance(facts, dict) else {}
    )
