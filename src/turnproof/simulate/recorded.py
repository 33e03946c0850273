"""Recorded dialogs: the simulation that each names, a person's label, and a simulation made from one."""

from collections.abc import Sequence
from typing import Any, Literal

from turnproof.checks.calls import Call, calls_of
from turnproof.compare import values
from turnproof.dialog import Dialog, Message
from turnproof.errors import InputError
from turnproof.logs import dialog_field
from turnproof.messages import msg
from turnproof.simulate.judging.claims import is_action
from turnproof.suite import AgentDefinition, Simulation, Suite
from turnproof.suite.base import suggestion
from turnproof.text.gist import Language, language_of, other_than, stems
from turnproof.text.quoting import shorten
from turnproof.wire.chat import json_text

Label = Literal["passed", "failed"]

_LABEL_FIELDS = ("label", "reward")
_LABELS: dict[Label, str] = {
    "passed": "passed pass success ok good true yes 1 1.0 да успех успешно пройден",
    "failed": "failed fail failure bad false no 0 0.0 нет провал ошибка провален",
}
_GOAL: dict[Language, str] = {"en": "Get help with this: «{}»", "ru": "Получить помощь по вопросу: «{}»"}
_SUCCESS: dict[Language, str] = {
    "en": "The customer gets the same result and the same facts as these earlier answers gave: {}",
    "ru": "Клиент получил тот же результат и те же сведения, что и в этих прежних ответах: {}",
}
_SMALL_TALK = "hi hello hey good morning afternoon evening thanks привет здравствуйте добрый день вечер"


def by_simulation(suite: Suite, dialogs: Sequence[Dialog], source: str) -> dict[str, list[Dialog]]:
    groups: dict[str, list[Dialog]] = {simulation.name: [] for simulation in suite.simulations}
    for dialog in dialogs:
        named = dialog_field(dialog, "simulation")
        if named is None:
            raise InputError(
                '{source}: dialog {id} names no simulation. Add "simulation": NAME to it.', source, dialog.id
            )
        name = json_text(named).strip()
        if name not in groups:
            hint = suggestion(name, groups) or "."
            raise InputError(
                "{source}: dialog {id} names {name!r}, which the suite lacks{hint}",
                source,
                dialog.id,
                name,
                hint,
            )
        groups[name].append(dialog)
    return groups


def read_labels(dialogs: Sequence[Dialog]) -> tuple[dict[str, Label], list[str]]:
    """People's verdicts by dialog id, and a note if some cannot be read."""
    known = {spelling: label for label, spellings in _LABELS.items() for spelling in spellings.split()}
    labels: dict[str, Label] = {}
    unread = []
    for dialog in dialogs:
        given = (dialog_field(dialog, name) for name in _LABEL_FIELDS)
        text = next((json_text(value).strip().lower() for value in given if value not in (None, "")), "")
        if label := known.get(text.replace(",", ".")):
            labels[dialog.id] = label
        elif text:
            unread.append(msg("{label!r} on {dialog}", shorten(text, 40), dialog.id))
    if not unread:
        return labels, []
    return labels, [
        msg(
            "Labels that say neither passed nor failed are left out: {count}, such as {unread}.",
            len(unread),
            unread[0],
        )
    ]


def simulation_from_dialog(
    dialog: Dialog, name: str | None = None, agent: AgentDefinition | None = None
) -> Simulation:
    """Its user follows the dialog. With `agent`, that agent's tools answer as they did in the recording."""
    example = [
        {"role": message.role, "content": message.content}
        for message in dialog.messages
        if message.role in ("user", "assistant") and message.content.strip()
    ]
    described = describe(dialog, agent)
    if any("called" in check for check in described["checks"]):
        del described["success"]  # the calls decide, and no model is needed
    return Simulation.model_validate(
        {"name": name or shorten(dialog.id, 200), "example": example, **described}
    )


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
    statements = [answer for answer in answers if not answer.endswith("?")] or answers
    made = {call.text: call for call in calls if call.succeeded}.values()
    checks: list[dict[str, Any]] = [{"called": call.name, "with": call.arguments} for call in made]
    # What the agent left undone matters as much: the customer may have changed their mind.
    if actions := [
        tool.name for tool in (agent.tool_definitions() if agent else dialog.tools) if is_action(tool)
    ]:
        checks.append({"only_listed": actions})
    return {
        "goal": _GOAL[language].format(shorten(request, 500)),
        "success": _SUCCESS[language].format(" ".join(f"«{shorten(text, 400)}»" for text in statements[-5:])),
        "checks": checks if agent is None or agent.shows_calls else [],
        "tags": [shorten(tag, 200) for tag in dialog.tags],
        "mocks": _mocks(calls, agent) if agent else {},
    }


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
    try:
        return values.parse(result.content)
    except ValueError:
        return result.content
