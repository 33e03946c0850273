"""Which of the agent's tools and rules no simulation tests."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from turnproof.checks.model_replies import quoted
from turnproof.suite import AgentDefinition, Simulation, ToolDefinition, suite_to_json
from turnproof.text.gist import folded, other_than, sentences, stems, words
from turnproof.wire.chat import json_text

_BULLET = re.compile(r"\A(?:[-*•—]|\d+[.)])\s*")
_NOT_A_RULE = re.compile(
    r"#|(you are|you're|ты|вы)( —| -)? (?!не |not |never |долж|обязан|мож|allowed|required)"
)
_TOOL_SHARE = 0.67


@dataclass(frozen=True, slots=True)
class Uncovered:
    tools: list[str]
    rules: list[str]


def criteria_of(simulation: Simulation) -> list[str]:
    """All that can fail an agent."""
    described = {"Success": simulation.success, "Failure": simulation.failure}
    return [
        *(f"{kind}: {quoted(text)}" for kind, text in described.items() if text),
        *(f"Check: {json_text(suite_to_json(check))}" for check in simulation.checks),
    ]


def names_rule(simulation: Simulation, rule: str) -> bool:
    """With no model to ask, a criterion must hold all that the rule says."""
    wanted = other_than(stems(rule), "before перед")  # a criterion shows that by its order
    return bool(wanted) and any(
        wanted <= stems(text or "") for text in (simulation.success, simulation.failure)
    )


def was_drafted(rule: str, simulations: Sequence[Simulation]) -> bool:
    # A name in an older suite may hold words that `rule_name` leaves out, and so end sooner.
    named = [each.name.removeprefix("rule-") for each in simulations if each.name.startswith("rule-")]
    return f"{rule_name(rule)}-".startswith(tuple(f"{rule_name(name)}-" for name in named if stems(name)))


def rules_of(agent: AgentDefinition) -> list[str]:
    """The sentences of the instructions, without headings and the line that says who the agent is."""
    found = (_BULLET.sub("", sentence) for sentence in sentences(agent.system_prompt()))
    rules = (
        s for s in found if len(words(s)) >= 3 and not s.endswith(":") and not _NOT_A_RULE.match(folded(s))
    )
    return list(dict.fromkeys(rules))


def rule_name(rule: str) -> str:
    """The same rule always gets the same name, so a second draft knows that it has been drafted."""
    return "-".join(["rule", *[word for word in words(rule) if stems(word)][:5]])[:100]


def covers_tool(simulations: Sequence[Simulation], tool: ToolDefinition) -> bool:
    descriptions = [tool.name, *sentences(tool.description)[:1]]
    for simulation in simulations:
        if called := [check.called for check in simulation.checks if check.called]:
            if tool.name in called:
                return True
        elif tool.name not in simulation.mocks and not any(check.not_called for check in simulation.checks):
            topic = stems(f"{simulation.goal} {simulation.success or ''}")
            if any(_mentions(topic, text) for text in descriptions):
                return True
    return False


def _mentions(topic: set[str], text: str) -> bool:
    wanted = stems(text)
    return bool(wanted) and round(len(wanted & topic) / len(wanted), 2) >= _TOOL_SHARE
