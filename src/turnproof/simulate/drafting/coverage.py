"""Which of the agent's tools and rules no simulation is about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from turnproof.suite import AgentDefinition, Simulation, Suite, ToolDefinition
from turnproof.text.gist import folded, sentences, stems, words

_BULLET = re.compile(r"\A(?:[-*•—]|\d+[.)])\s*")
_NOT_A_RULE = re.compile(
    r"#|(you are|you're|ты|вы)( —| -)? (?!не |not |never |долж|обязан|мож|allowed|required)"
)
_TOOL_SHARE = 0.67
_RULE_SHARE = 0.5


@dataclass(frozen=True, slots=True)
class Uncovered:
    tools: list[str]
    rules: list[str]


def uncovered(suite: Suite) -> Uncovered:
    if not suite.agent:
        return Uncovered([], [])
    topics = [stems(f"{s.goal} {s.success or ''} {s.failure or ''}") for s in suite.simulations]
    # A name in an older suite may hold words that `rule_name` leaves out, and so end sooner.
    named = [s.name.removeprefix("rule-") for s in suite.simulations if s.name.startswith("rule-")]
    names = tuple(f"{rule_name(name)}-" for name in named if stems(name))
    rules = [rule for rule in rules_of(suite.agent) if not f"{rule_name(rule)}-".startswith(names)]
    return Uncovered(
        [tool.name for tool in suite.agent.tools if not covers_tool(suite.simulations, tool)],
        [rule for rule in rules if not any(_mentions(topic, rule, _RULE_SHARE) for topic in topics)],
    )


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
            if any(_mentions(topic, text, _TOOL_SHARE) for text in descriptions):
                return True
    return False


def _mentions(topic: set[str], text: str, share: float) -> bool:
    wanted = stems(text)
    return bool(wanted) and round(len(wanted & topic) / len(wanted), 2) >= share
