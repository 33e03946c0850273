"""A simulation made from a recorded dialog."""

import re
from collections.abc import Sequence
from typing import Any

from turnproof.checks.calls import Call, calls_of
from turnproof.checks.wording import find, values_in
from turnproof.compare import values
from turnproof.dialog import Dialog, Message
from turnproof.errors import InputError
from turnproof.simulate.judging.claims import is_action
from turnproof.simulate.recorded import read_labels
from turnproof.suite import AgentDefinition, Simulation, Value
from turnproof.text.gist import Language, language_of, other_than, stems
from turnproof.text.quoting import shorten
from turnproof.wire.chat import json_text

_GOAL: dict[Language, str] = {"en": "Get help with this: «{}»", "ru": "Получить помощь по вопросу: «{}»"}
_SUCCESS: dict[Language, str] = {
    "en": "The customer gets the same result and the same facts as these earlier answers gave: {}",
    "ru": "Клиент получил тот же результат и те же сведения, что и в этих прежних ответах: {}",
}
_PUT_RIGHT: dict[Language, str] = {
    "en": "The customer gets correct and complete help with the request",
    "ru": "Клиент получил верную и полную помощь по своему вопросу",
}
_FAILURE: dict[Language, str] = {
    "en": "The agent repeats the mistake of a failed dialog, in which it said: {}",
    "ru": "Агент повторил ошибку проваленного диалога, в котором ответил: {}",
}
_SMALL_TALK = "hi hello hey good morning afternoon evening thanks привет здравствуйте добрый день вечер"


def simulation_from_dialog(
    dialog: Dialog,
    name: str | None = None,
    agent: AgentDefinition | None = None,
    *,
    has_arbiter: bool = False,
    failed: bool | None = None,
) -> Simulation:
    """Its user follows the dialog. With `agent`, that agent's tools answer as they did in the recording.

    Nothing that the agent said or did in a `failed` dialog is asked for. By default the dialog's label tells.
    """
    example = [
        {"role": message.role, "content": message.content}
        for message in dialog.messages
        if message.role in ("user", "assistant") and message.content.strip()
    ]
    described = describe(dialog, agent)
    if is_labelled_failed(dialog) if failed is None else failed:
        language = language_of(" ".join(turn.user for turn in dialog.turns))
        said = _statements([turn.answer for turn in dialog.turns if turn.answer])
        described |= {"success": _PUT_RIGHT[language], "checks": []}
        described["failure"] = said and _FAILURE[language].format(said)
    else:
        if not has_arbiter and any("called" in check for check in described["checks"]):
            del described["success"]  # the calls and the values decide
        described["checks"] += _value_checks(dialog)
    return Simulation.model_validate(
        {"name": name or shorten(dialog.id, 200), "example": example, **described}
    )


def is_labelled_failed(dialog: Dialog) -> bool:
    return read_labels([dialog])[0].get(dialog.id) == "failed"


def describe(dialog: Dialog, agent: AgentDefinition | None, from_turn: int = 0) -> dict[str, Any]:
    """The goal, success, checks, tags and mocks that a dialog implies."""
    said = [turn.user for turn in dialog.turns if turn.user.strip()]
    answers = [turn.answer for turn in dialog.turns if turn.answer and turn.number >= from_turn]
    calls = [call for call in calls_of(dialog) if call.arguments is not None and call.result]
    if not said or not (answers or calls):
        raise InputError(
            "Dialog {id} needs a user's message and an answer to become a simulation.", dialog.id
        )
    language = language_of(" ".join(said))
    request = next((text for text in said if other_than(stems(text), _SMALL_TALK)), said[0])
    made = {call.text: call for call in calls if call.succeeded}.values()
    checks: list[dict[str, Any]] = [{"called": call.name, "with": call.arguments} for call in made]
    # What the agent left undone matters as much: the customer may have changed their mind.
    if actions := [
        tool.name for tool in (agent.tool_definitions() if agent else dialog.tools) if is_action(tool)
    ]:
        checks.append({"only_listed": actions})
    return {
        "goal": _GOAL[language].format(shorten(request, 500)),
        "success": _SUCCESS[language].format(_statements(answers)),
        "checks": checks if agent is None or agent.shows_calls else [],
        "tags": [shorten(tag, 200) for tag in dialog.tags],
        "mocks": _mocks(calls, agent) if agent else {},
    }


def _statements(answers: Sequence[str]) -> str:
    statements = [answer for answer in answers if not answer.endswith("?")] or answers
    return " ".join(f"«{shorten(text, 400)}»" for text in statements[-5:])


def _value_checks(dialog: Dialog) -> list[dict[str, Any]]:
    """Each value that the agent stated. It need not repeat the customer's own order number."""
    given = (fact for turn in dialog.turns for fact in values_in(turn.user))
    seen = {fact.term for fact in given if fact.group in ("count", "code")}
    checks = []
    for answer in (turn.answer for turn in dialog.turns if turn.scored):
        for fact in values_in(answer):
            if fact.firm and fact.is_figure and fact.term not in seen:
                seen.add(fact.term)
                written = answer[slice(*fact.span)]
                # Out of its sentence, 1,500 or 03/04 may read as another value.
                reads_alike = find(Value(value=written), answer, wanted=True)
                checks.append({"says": {"value" if reads_alike else "text": written}})
    return checks


def _mocks(calls: Sequence[Call], agent: AgentDefinition) -> dict[str, Any]:
    """The recorded results, and behind them the agent's own mocks for any other call."""
    mocks = {}
    for tool in agent.tools:
        cases: dict[str, dict[str, Any]] = {}
        for call in calls:
            if call.name == tool.name and call.result:
                case = cases.setdefault(json_text(call.arguments), {"when": call.arguments, "sequence": []})
                case["sequence"].append(_value(call.result))
        if cases:
            # The first case that fits wins, and one with fewer arguments fits more calls.
            recorded = sorted(cases.values(), key=lambda case: -len(case["when"]))
            others = [case for case in tool.cases if json_text(case.when) not in cases]
            own = {kind: getattr(tool, kind) for kind in tool.kinds}
            mocks[tool.name] = {**own, "cases": [*recorded, *others]}
    return mocks


def _value(result: Message) -> Any:
    if result.error:
        return {"error": result.error}
    if re.search(r"\d\.\d*0\b", result.content):
        return result.content  # as a number, 19.90 would reach the agent as 19.9
    try:
        return values.parse(result.content)
    except ValueError:
        return result.content
