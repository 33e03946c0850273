"""What the model makes of simulations: which rules they test, and which goals are compound."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from turnproof.agents.protocol import Replier
from turnproof.checks.model_replies import TEXT, TEXTS, Unusable, ask, quoted, strict_object
from turnproof.messages import msg
from turnproof.simulate.drafting.coverage import Uncovered, covers_tool, criteria_of, names_rule, rules_of
from turnproof.simulate.drafting.goals import read_wishes
from turnproof.simulate.prompting import Prompts
from turnproof.suite import AgentDefinition, Simulation, Suite
from turnproof.text.gist import words

_NUMBER = {"type": "integer"}
# The evidence comes before the answer, so that the answer can follow from it.
_RULE = strict_object(rule=_NUMBER, simulation=_NUMBER, quote=TEXT, would_fail={"type": "boolean"})
_GOAL = strict_object(goal=_NUMBER, wishes=TEXTS)
_Entry = tuple[str, dict[str, Any]]


@dataclass
class Reviewer:
    """Each question is one request. Without a model or a usable reply, words decide."""

    model: Replier | None
    prompts: Prompts
    notes: list[str] = field(default_factory=list)

    async def uncovered(self, suite: Suite, among: Uncovered | None = None) -> Uncovered:
        """The agent's tools and rules, or those `among` them, that none of the suite's simulations tests."""
        agent = suite.agent or AgentDefinition()
        tools = [tool for tool in agent.tools if not among or tool.name in among.tools]
        rules = among.rules if among else rules_of(agent)
        tested = await self._tested(rules, suite.simulations)
        return Uncovered(
            [tool.name for tool in tools if not covers_tool(suite.simulations, tool)],
            [rule for rule in rules if rule not in tested],
        )

    async def _tested(self, rules: Sequence[str], simulations: Sequence[Simulation]) -> set[str]:
        """The rules that an agent could not break without failing one of the simulations."""
        if not rules or not simulations:
            return set()
        lines = ["Rules:", *_numbered(map(quoted, rules)), "", "Simulations:"]
        lines += _numbered(
            f"Goal: {quoted(each.goal)}"
            + (f" Script: {quoted(' / '.join(each.script))}" if each.script else "")
            + "".join(f"\n   {criterion}" for criterion in criteria_of(each))
            for each in simulations
        )
        entries = await self._entries("coverage", lines, "rule", _RULE, rules)
        if entries is None:
            return {rule for rule in rules if any(names_rule(each, rule) for each in simulations)}
        return {rule for rule, entry in entries if _is_proved(entry, simulations)}

    async def wishes(self, simulations: Sequence[Simulation]) -> dict[str, list[str]]:
        """By goal, for those that the model has read."""
        goals = list(dict.fromkeys(each.goal for each in simulations))
        entries = await self._entries("goals", _numbered(map(quoted, goals)), "goal", _GOAL, goals)
        return {goal: read_wishes(entry.get("wishes")) for goal, entry in entries or ()}

    async def _entries(
        self, prompt: str, lines: list[str], kind: str, entry: dict[str, Any], texts: Sequence[str]
    ) -> list[_Entry] | None:
        """The model's entry on each of the numbered `texts` that it answers about."""
        key = f"{kind}s"

        def read(data: dict[str, Any]) -> list[_Entry]:
            if not isinstance(data.get(key), list) or not all(isinstance(each, dict) for each in data[key]):
                raise Unusable('"{key}" must be a list of objects', key)
            return [
                (text, each) for each in data[key] for n, text in enumerate(texts, 1) if each.get(kind) == n
            ]

        if not self.model or not texts:
            return None
        try:
            schema = strict_object(**{key: {"type": "array", "items": entry}})
            return await ask(self.model, self.prompts[prompt], "\n".join(lines), schema, read)
        except Unusable as problem:
            note = msg("Goals or rules were compared by their words. The model's reply: {problem}.", problem)
            self.notes += [] if note in self.notes else [note]
            return None


def _is_proved(entry: dict[str, Any], simulations: Sequence[Simulation]) -> bool:
    """The quote must stand in that simulation's criteria; a goal alone fails nobody."""
    quote = words(entry["quote"]) if isinstance(entry.get("quote"), str) else ()
    return bool(entry.get("would_fail") is True and quote) and any(
        f" {' '.join(quote)} " in f" {' '.join(words(criterion))} "
        for number, simulation in enumerate(simulations, 1)
        if entry.get("simulation") == number
        for criterion in criteria_of(simulation)
    )


def _numbered(items: Iterable[str]) -> list[str]:
    return [f"{number}. {item}" for number, item in enumerate(items, 1)]
