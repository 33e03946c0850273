"""Reading a suite, with errors that name the line and the cause."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from turnproof.dialog import Dialog
from turnproof.errors import InputError, fault_text
from turnproof.messages import joined, msg
from turnproof.suite.base import STORED, MistakeAt, Place, spelled, suggestion
from turnproof.suite.model import Suite
from turnproof.suite.source import MAX_DEPTH, Source, plain_key

_SHOWN_PROBLEMS = 10
ReadLog = Callable[[str], list[Dialog]]

_CAUSES = {
    "missing": msg("is required"),
    "string_type": msg("must be text"),
    "string_pattern_mismatch": msg("must not be empty"),
    "string_too_short": msg("must not be empty"),
    "too_short": msg("must not be empty"),
    "list_type": msg("must be a list, with each item after '- '"),
    "dict_type": msg("must be a mapping of keys to values"),
    "model_type": msg("must be a mapping of keys to values"),
}


@dataclass(frozen=True, slots=True)
class Problem:
    place: Place
    cause: str

    @property
    def where(self) -> str:
        return spelled(self.place) or msg("the suite")


class SuiteError(InputError):
    """Keeps each problem's place, so that a form can show it beside its field."""

    def __init__(self, problems: list[Problem], source: Source | None = None) -> None:
        lines = [
            (msg("{name}, line {line}", source.name, source.line(problem.place)) + ": " if source else "")
            + msg("{place}: {cause}", problem.where, problem.cause)
            for problem in problems[:_SHOWN_PROBLEMS]
        ]
        if len(problems) > len(lines):
            lines.append(msg("and {count} more", len(problems) - len(lines)))
        super().__init__(joined("\n", lines))
        self.problems = problems


def read_suite(path: Path, read_log: ReadLog) -> Suite:
    """Read a suite file. `read_log` gives the dialogs of a file that an example names."""
    from turnproof.decoding import read_text

    source = Source(read_text(path), str(path))
    suite = _validate(source.data(), source, cache(read_log))
    if suite.prompts:
        return suite.model_copy(update={"prompts": str(path.absolute().parent / suite.prompts)})
    return suite


def parse_suite(text: str, name: str = "suite", *, stored: bool = False) -> Suite:
    """Read YAML or JSON text, without touching the file system."""
    source = Source(text, name)
    return _validate(source.data(), source, stored=stored)


def suite_from_json(data: Any, *, stored: bool = False) -> Suite:
    """A `stored` one may pass limits that an earlier release lacked. It can be shown, but must not be run."""
    return _validate(data, stored=stored)


def _validate(
    data: Any, source: Source | None = None, read_log: ReadLog | None = None, *, stored: bool = False
) -> Suite:
    if data is None and source:
        raise InputError("{name} is empty.", source.name)
    data = _copy(data)
    while True:
        try:
            return Suite.model_validate(data, context=STORED if stored else None)
        except ValidationError as failure:
            errors = failure.errors(include_url=False)
        # Only the schema knows that `name: 2024` means text, so such values are mended once it objects.
        mended = [_mend(data, error, source, read_log) for error in errors]
        if not any(mended):
            # A misspelt key also makes the right one missing, so it comes first.
            errors.sort(key=lambda error: error["type"] != "extra_forbidden")
            raise SuiteError([_problem(error) for error in errors], source)


def _copy(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise InputError("The suite's values are nested more than {limit} deep.", MAX_DEPTH)
    if isinstance(value, dict):
        return {key: _copy(item, depth + 1) for key, item in value.items()}
    return [_copy(item, depth + 1) for item in value] if isinstance(value, list | tuple) else value


def _mend(data: Any, error: Any, source: Source | None, read_log: ReadLog | None) -> bool:
    """Put what the user plainly meant in the place of a refused value."""
    place, kind, value = error["loc"], error["type"], error["input"]
    try:
        *steps, key = place
        parent = data
        for step in steps:
            parent = parent[step]
        parent[key]
    except (LookupError, TypeError, ValueError):
        return False
    if kind == "extra_forbidden":
        if mendable := plain_key(key) in _keys(place) and plain_key(key) not in parent:
            parent[plain_key(key)] = parent.pop(key)
        return mendable
    if value is None and key in _keys(place):
        del parent[key]
    elif kind == "string_type" and value is not None and (text := _typed(value, place, source)):
        parent[key] = text
    elif key == "example" and isinstance(parent[key], str) and read_log:
        try:
            parent[key] = _read_example(read_log, parent[key])
        except InputError as cause:
            raise SuiteError([Problem(place, str(cause))], source) from None
    else:
        return False
    return True


def _typed(value: Any, place: Place, source: Source | None) -> str | None:
    scalar = json.dumps(value) if isinstance(value, int | float) else None
    return (source and source.typed(place)) or scalar


def _read_example(read_log: ReadLog, reference: str) -> list[dict[str, Any]]:
    from turnproof.wire.messages import message_to_json

    file, _, dialog_id = reference.partition("#")
    dialogs = [dialog for dialog in read_log(file) if dialog_id in ("", dialog.id)]
    if len(dialogs) != 1:
        held = msg("no dialog {dialog!r}", dialog_id) if dialog_id else msg("{n} dialogs", len(dialogs))
        raise InputError("{file} has {held}; name one as {file}#DIALOG_ID", file, held)
    return [message_to_json(message) for message in dialogs[0].messages]


def _keys(place: Place) -> list[str]:
    """The keys that the schema allows where `place` ends; none inside free-form values."""
    kind: Any = Suite
    for step in place[:-1]:
        if _is_model(kind):
            kind = kind.model_fields[step].annotation if step in kind.model_fields else None
            if type(None) in get_args(kind):
                kind = get_args(kind)[0]
        else:
            kind = (get_args(kind) or [None])[-1]
    return [field.alias or name for name, field in kind.model_fields.items()] if _is_model(kind) else []


def _is_model(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def _problem(error: Any) -> Problem:
    place, kind = error["loc"], error["type"]
    if kind == "extra_forbidden":
        keys = _keys(place)
        hint = suggestion(plain_key(place[-1]), keys) or msg("; the keys here are {names}", ", ".join(keys))
        if "mock" in keys:
            hint += msg(" (a fixed result goes under `mock`)")
        return Problem(place, msg("unknown key {key!r}{hint}", place[-1], hint))
    if kind == "value_error":
        cause = error["ctx"]["error"]
        return Problem((*place, *cause.place) if isinstance(cause, MistakeAt) else place, str(cause))
    if kind == "too_short" and (least := error["ctx"]["min_length"]) > 1:
        return Problem(place, msg("must list at least {least}", least))
    return Problem(place, _CAUSES.get(kind) or fault_text(error, must=msg("must")))
