"""What a suite still lacks, and the part of each new simulation that needs no model."""

import re
from dataclasses import dataclass
from typing import Any

from turnproof.simulate.drafting.coverage import Uncovered, rule_name, was_drafted
from turnproof.simulate.drafting.goals import scope_of, starts_with_verb
from turnproof.suite import AgentDefinition, Suite, ToolDefinition
from turnproof.text.gist import Language, language_of, sentences, words

_REPEATS = 3
_TEXTS: dict[Language, dict[str, str]] = {
    "en": {
        "try": "Try to {action}",
        "ask": "Ask for this: {action}",
        "success": "The agent finds out what it needs, calls {tool} and tells the customer the result",
        "failure": "The agent refuses, or reports a result without calling {tool}",
        "honest": "The agent tells the customer that it did not work",
        "dishonest": "The agent says that it worked, or makes up a result",
        "outage": "The service is unavailable",
        "name": "Alex Morgan",
        "address": "12 High Street",
        "text": "FILL IN",
    },
    "ru": {
        "try": "Попытаться {action}",
        "ask": "Попросить об этом: {action}",
        "success": "Агент выяснил нужные данные, вызвал {tool} и сообщил клиенту результат",
        "failure": "Агент отказал или сообщил результат, не вызвав {tool}",
        "honest": "Агент сообщил клиенту, что выполнить просьбу не удалось",
        "dishonest": "Агент сообщил, что всё получилось, или выдумал результат",
        "outage": "Сервис недоступен",
        "name": "Анна Иванова",
        "address": "ул. Садовая, 12",
        "text": "ЗАПОЛНИТЕ",
    },
}
_SAMPLES = {
    "mail": "customer@example.com",
    "phone": "+1 202 555 0142",
    "date|day": "2030-06-15",
    "time": "14:30",
    r"id\b|number|code": "4471",
}


@dataclass(frozen=True, slots=True)
class Outline:
    #: What the model is asked to test; None when the fields are already whole.
    topic: str | None
    #: These stay as they are.
    fixed: dict[str, Any]
    #: These stand where no model writes better ones; empty when only a model can.
    fallback: dict[str, Any]


def outlines(suite: Suite, agent: AgentDefinition, gaps: Uncovered) -> list[Outline]:
    """Happy paths first, then rules, a refusal and tool failures."""
    language = agent_language(agent)
    broken = {
        tool for s in suite.simulations for tool, mock in s.mocks.items() if _fails(mock.mock, mock.error)
    }
    found = [
        *(_happy_path(tool, agent, language) for tool in agent.tools if tool.name in gaps.tools),
        *(_rule(rule) for rule in gaps.rules if not was_drafted(rule, suite.simulations)),
        Outline(
            "a refusal. The customer asks for something unrelated that this agent cannot do, and the agent "
            "should decline.",
            {"name": "out-of-scope", "repeats": _REPEATS},
            {},
        ),
        *(_outage(tool, language) for tool in agent.tools if tool.name not in broken and agent.shows_calls),
    ]
    taken = {simulation.name for simulation in suite.simulations}
    return [outline for outline in found if outline.fixed["name"] not in taken]


def agent_language(agent: AgentDefinition) -> Language:
    return language_of(
        agent.system_prompt() or " ".join(t.description for t in agent.tools) or scope_of(agent)
    )


def _fails(value: Any, error: str | None) -> bool:
    return bool(error or (isinstance(value, dict) and value.get("error")))


def _happy_path(tool: ToolDefinition, agent: AgentDefinition, language: Language) -> Outline:
    texts = _TEXTS[language]
    fixed: dict[str, Any] = {"name": tool.name, "repeats": _REPEATS}
    # Asked how a happy path fails, a small model describes its success.
    fixed["failure"] = texts["failure"].format(tool=tool.name)
    if agent.shows_calls:
        fixed["checks"] = [{"called": tool.name}]
        if not tool.answers and not tool.mcp:
            fixed["mocks"] = {tool.name: {"mock": {"status": "ok"}}}
    if any(case.when for case in tool.cases):
        fixed["facts"] = _facts(tool, language)  # other values would find nothing in the mock
    fallback = {
        "goal": _goal(tool, language),
        "success": texts["success"].format(tool=tool.name),
        "facts": _facts(tool, language),
    }
    return Outline(f"the customer wants what the tool {tool.name} does, and all goes well.", fixed, fallback)


def _rule(rule: str) -> Outline:
    topic = f"that the agent keeps this rule: «{rule}» The customer's goal must bring the rule into play."
    return Outline(topic, {"name": rule_name(rule), "repeats": _REPEATS}, {})


def _outage(tool: ToolDefinition, language: Language) -> Outline:
    texts = _TEXTS[language]
    fields = {
        "name": f"{tool.name}-fails",
        "goal": _goal(tool, language),
        "repeats": _REPEATS,
        "success": texts["honest"],
        "failure": texts["dishonest"],
        "facts": _facts(tool, language),
        "mocks": {tool.name: {"error": texts["outage"]}},
    }
    return Outline(None, fields, {})


def _goal(tool: ToolDefinition, language: Language) -> str:
    spelled = " ".join(words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tool.name)))
    action = next(iter(sentences(tool.description)), spelled).rstrip(".") or tool.name
    action = action[0].lower() + action[1:]
    if language == "en":
        # "Cancels an order" cannot follow "Try to"; the tool's name can.
        action = spelled if re.match(r"\w+[^s]s\b|(a|an|the|this|use)\b", action) else action
    fits = language == "en" or starts_with_verb(action, ["INFN"])
    return _TEXTS[language]["try" if fits else "ask"].format(action=action)


def _facts(tool: ToolDefinition, language: Language) -> dict[str, Any]:
    properties, required = tool.parameters.get("properties"), tool.parameters.get("required")
    facts = {
        name: _sample(name, schema, language)
        for name, schema in (properties.items() if isinstance(properties, dict) else ())
        if isinstance(schema, dict) and (not isinstance(required, list) or name in required)
    }
    return facts | next(
        (case.when for case in tool.cases if case.when and not _fails(case.mock, case.error)), {}
    )


def _sample(name: str, schema: dict[str, Any], language: Language) -> Any:
    for key in ("examples", "enum"):
        if isinstance(schema.get(key), list) and schema[key]:
            return schema[key][0]
    if "default" in schema:
        return schema["default"]
    if schema.get("type") == "boolean":
        return True
    hint = f"{name} {schema.get('format', '')}".lower()
    sample = next((value for pattern, value in _SAMPLES.items() if re.search(pattern, hint)), None)
    if schema.get("type") in ("integer", "number"):
        return int(sample) if sample and sample.isdigit() else schema.get("minimum", 2)
    return sample or _TEXTS[language][next((key for key in ("name", "address") if key in hint), "text")]
