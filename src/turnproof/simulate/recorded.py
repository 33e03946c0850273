"""Recorded dialogs: the simulation that each names, and a person's label."""

from collections.abc import Sequence
from typing import Literal

from turnproof.dialog import Dialog
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.suite import Suite
from turnproof.suite.base import suggestion
from turnproof.text.quoting import shorten
from turnproof.wire.building import dialog_field
from turnproof.wire.chat import json_text

Label = Literal["passed", "failed"]

_LABEL_FIELDS = ("label", "reward")
_LABELS: dict[Label, str] = {
    "passed": "passed pass success ok good true yes 1 1.0 да успех успешно пройден",
    "failed": "failed fail failure bad false no 0 0.0 нет провал ошибка провален",
}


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
