"""What the model makes of simulations: which rules they test, and which goals are compound."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from turnproof.agents.protocol import Replier
from turnproof.checks.model_replies import TEXT, TEXTS, Unusable, ask, quoted, strict_object
from turnproof.messages import msg
from turnproof.simulate.drafting.coverage import criteria_of, names_rule
from turnproof.simulate.drafting.goals import read_wishes
from turnproof.simulate.prompting import Prompts
from turnproof.suite import Simulation
from turnproof.text.gist import words

_NUMBER = {"type": "integer"}
# The evidence comes before the answer, so that the answer can follow from it.
_RULE = strict_object(rule=_NUMBER, simulation=_NUMBER, quote=TEXT, would_fail={"type": "boolean"})
_GOAL = strict_object(goal=_NUMBER, wishes=TEXTS)


@dataclass
class Reviewer:
    """Each question is one request. Without a model or a usable reply, words decide."""

    model: Replier | None
    prompts: Prompts
    notes: list[str] = field(default_factory=list)

    async def tested(self, rules: Sequence[str], simulations: Sequence[Simulation]) -> set[str]:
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
        entries = await self._list("coverage", lines, "rules", _RULE)
        if entries is None:
            return {rule for rule in rules if any(names_rule(each, rule) for each in simulations)}
        return {
            rule
            for entry in entries
            for number, rule in enumerate(rules, 1)
            if entry.get("rule") == number and _is_proved(entry, simulations)
        }

    async def wishes(self, simulations: Sequence[Simulation]) -> dict[str, list[str]]:
        """By goal, for those that the model has read."""
        goals = list(dict.fromkeys(each.goal for each in simulations))
        entries = goals and await self._list("goals", _numbered(map(quoted, goals)), "goals", _GOAL)
        return {
            goal: wishes
            for entry in entries or ()
            for number, goal in enumerate(goals, 1)
            if entry.get("goal") == number and (wishes := read_wishes(entry.get("wishes")))
        }

    async def _list(self, prompt: str, lines: list[str], key: str, item: dict[str, Any]) -> Any:
        def read(data: dict[str, Any]) -> Any:
            if not isinstance(data.get(key), list) or not all(isinstance(each, dict) for each in data[key]):
                raise Unusable('"{key}" must be a list of objects', key)
            return data[key]

        if not self.model:
            return None
        try:
            schema = strict_object(**{key: {"type": "array", "items": item}})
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
