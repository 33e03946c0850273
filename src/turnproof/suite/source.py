"""A suite's text as plain data, and the way back from a value to the line it was typed on."""

import json
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NoReturn

from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.suite.base import Place

MAX_CHARACTERS = 5_000_000
#: With its aliases written out.
MAX_EXPANDED = 20_000_000
MAX_VALUES = 500_000
MAX_DEPTH = 60
_QUOTED = 100

_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
# Narrower than YAML's numbers: 007, +7900, 12:30, 0x1F and 12e3 are somebody's text.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+][0-9]{1,3})?")
_NUMBER_SIGN = re.compile(r" +#[0-9]")
_COLON = re.compile(r"\s*:")


def plain_key(key: str) -> str:
    """`Max turns` is `max_turns`."""
    return re.sub(r"[\s-]+", "_", key.strip().lower())


def plain_value(text: str) -> Any:
    """What an unquoted YAML scalar means. `no` and dates are text."""
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    return json.loads(text) if _NUMBER.fullmatch(text) else text


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("repeated key")
    return found


class Source:
    def __init__(self, text: str, name: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise InputError("{name}: a suite holds at most {limit:,} characters.", name, MAX_CHARACTERS)
        self.text = text.removeprefix("\ufeff")
        self.name = name
        self._values = self._characters = 0

    def data(self) -> Any:
        if self._is_json or self.name.lower().endswith(".json"):
            try:
                return json.loads(self.text, object_pairs_hook=_unique)
            except json.JSONDecodeError as error:
                if self.name.lower().endswith(".json"):
                    self._refuse(error.lineno, msg("not valid JSON: {error}", error.msg))
            except RecursionError:
                self._refuse(1, msg("values are nested more than {limit} deep", MAX_DEPTH))
            except ValueError:
                pass  # the YAML reader finds the same fault, and knows its line
        return None if self._root is None else self._value(self._root, ())

    def line(self, place: Place) -> int:
        """The line of the value, or of the nearest thing around it that was typed."""
        return self._find(place)[0]

    def typed(self, place: Place) -> str | None:
        """The characters of a value that YAML took for a number or a `key: value` pair."""
        _, node = self._find(place)
        if node is None or node.id == "sequence" or node.start_mark.line != _last(node).end_mark.line:
            return None
        if node.id == "mapping" and node.flow_style:
            return None
        return self.text[node.start_mark.index : _last(node).end_mark.index]

    def replaced(self, values: Mapping[Place, Any]) -> str:
        """The text with other scalars at these places. One that was not typed there is left as it is."""
        spans = {}
        for place, value in values.items():
            # A handler may be its endpoint alone.
            node = self._find(place)[1] or self._find(place[:-1])[1]
            if node and node.id == "scalar":
                anchor = f"&{node.anchor} " if node.anchor else ""
                spans[node.start_mark.index, node.end_mark.index] = anchor + json.dumps(
                    value, ensure_ascii=False
                )
        text = self.text
        for (start, end), scalar in sorted(spans.items(), reverse=True):
            text = text[:start] + scalar + text[start + len(text[start:end].rstrip()) :]
        return text

    @property
    def _is_json(self) -> bool:
        return self.text.lstrip().startswith("{")

    @cached_property
    def _root(self) -> Any:
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        try:
            text = self.text.replace("\t", " ") if self._is_json else self.text
            return YAML(typ="base", pure=True).compose(text)
        except RecursionError:
            self._refuse(1, msg("values are nested more than {limit} deep", MAX_DEPTH))
        except YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            line = mark.line if mark else self.text.count("\n", 0, getattr(error, "position", 0))
            problem = getattr(error, "problem", None) or str(error).splitlines()[0]
            self._refuse(line + 1, msg("not valid YAML: {problem}{hint}", problem, self._syntax_hint(line)))

    def _syntax_hint(self, index: int) -> str:
        line = "\n".join(self.text.split("\n")[max(0, index - 1) : index + 1])
        if re.search(r"^ *[\t\u00a0]", line, re.MULTILINE):
            return msg("; indent with ordinary spaces, not tabs or no-break spaces")
        if ":\u00a0" in line:
            return msg("; after ':' use an ordinary space, not a no-break space")
        if line.lstrip().startswith("```") or "\n```" in line:
            return msg("; remove the Markdown fence")
        if "\\" in line:
            return msg("; put text with a backslash in single quotes")
        return msg(
            "; check the indentation, and if a text has ': ' or starts with a symbol, put the text in quotes"
        )

    def _value(self, node: Any, place: Place) -> Any:
        self._values += 1
        line = node.start_mark.line + 1
        if len(place) > MAX_DEPTH:
            self._refuse(line, msg("values are nested more than {limit} deep", MAX_DEPTH))
        if self._values > MAX_VALUES:
            self._refuse(
                line, msg("a suite holds at most {limit:,} values, with its aliases written out", MAX_VALUES)
            )
        self._characters += sum(len(each.value) for each in _scalars(node))
        if self._characters > MAX_EXPANDED:
            self._refuse(
                line,
                msg("a suite holds at most {limit:,} characters, with its aliases written out", MAX_EXPANDED),
            )
        if not re.fullmatch(
            r"tag:yaml.org,2002:(str|seq|map|int|float|bool|null|merge|value|timestamp|yaml)", str(node.tag)
        ):
            self._refuse(
                line,
                msg("YAML tags are not read; if this is text that starts with '!', put the text in quotes"),
            )
        if node.id == "sequence":
            return [self._value(item, (*place, index)) for index, item in enumerate(node.value)]
        return self._mapping(node, place) if node.id == "mapping" else self._scalar(node, place)

    def _scalar(self, node: Any, place: Place) -> Any:
        if node.style or self.text.startswith("!!str", node.start_mark.index):
            # JSON writes an emoji as two escapes, which YAML leaves apart.
            return node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if _NUMBER_SIGN.match(self.text, node.end_mark.index):
            message = msg(
                "'#' starts a comment and would cut the text; put the text in quotes, or a space after '#'"
            )
            self._refuse(node.end_mark.line + 1, message)
        value = plain_value(node.value)
        # Facts and arguments end up in a prompt, where 1.10 must not become 1.1.
        if isinstance(value, float) and str(value) != node.value and {"facts", "arguments"} & set(place):
            return node.value
        return value

    def _mapping(self, node: Any, place: Place) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, item in node.value:
            line = key.start_mark.line + 1
            if key.id != "scalar":
                self._refuse(line, msg("'{{' starts a mapping in YAML; put the text in quotes"))
            if key.value in own:
                self._refuse(line, msg("the key {value!r} appears twice", key.value[:_QUOTED]))
            if node.flow_style and not _COLON.match(self.text, key.end_mark.index):
                self._refuse(
                    line,
                    msg(
                        "{value!r} has no value; if a comma belongs to a text, put the text in quotes",
                        key.value[:_QUOTED],
                    ),
                )
            if key.value[:1].isspace() and not key.style:
                self._refuse(line, msg("indent with ordinary spaces, not no-break spaces"))
            value = self._value(item, (*place, key.value))
            if key.value == "<<" and not key.style:
                for base in value if isinstance(value, list) else [value]:
                    if not isinstance(base, dict):
                        self._refuse(line, msg("'<<' merges only mappings"))
                    merged = base | merged
            else:
                own[key.value] = value
        return merged | own

    def _find(self, place: Place) -> tuple[int, Any]:
        node, line = self._root, 0
        for step in place:
            found = _child(node, step)
            if found is None:
                return line + 1, None
            line, node = found[0].start_mark.line, found[1]
        return line + 1, node

    def _refuse(self, line: int, cause: str) -> NoReturn:
        raise InputError("{name}, line {line}: {cause}.", self.name, line, cause) from None


def _scalars(node: Any) -> list[Any]:
    """The node itself, or a mapping's keys."""
    return [key for key, _ in node.value] if node.id == "mapping" else [node] * (node.id == "scalar")


def _child(node: Any, step: str | int) -> tuple[Any, Any] | None:
    """The node that names a step, and the node of its value."""
    if node.id == "sequence" and isinstance(step, int) and step < len(node.value):
        return node.value[step], node.value[step]
    pairs = node.value if node.id == "mapping" else []
    exact = (pair for pair in pairs if pair[0].value == step)
    return next(exact, None) or next((pair for pair in pairs if plain_key(pair[0].value) == step), None)


def _last(node: Any) -> Any:
    """A block mapping's own end mark lies on the next line."""
    return _last(node.value[-1][1]) if node.id == "mapping" and not node.flow_style else node
