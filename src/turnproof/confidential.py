"""What is secret in the settings of a connection or a handler: every value that is not known to be harmless.

Reports, errors and the server's store all ask here.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from turnproof.messages import msg

HIDDEN = "***"
#: What a server shows and exports in the place of a secret that it stores.
STAND_IN_PREFIX = "stored_secret_"
SECRET_NAME = re.compile(
    r"auth(?!or\b)|key(?!word)|token(?!s|iz)|secret|passw|cookie|credential|jwt"
    r"|^sig|^(code|pass|pin|sid|session)$",
    re.IGNORECASE,
)
VARIABLE = re.compile(r"\$\{(\w+)\}")
#: Unlike a key that was pasted in its place.
VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]*|[A-Za-z_]{1,24}")

_STAND_IN = re.compile(STAND_IN_PREFIX + "[0-9a-f]+")
_HARMLESS_OPTION = re.compile(
    r"answer|replace|messages|call|result|their_id|error|done|may_end|message_end"
    r"|(input|output|cached|reasoning)_tokens|method|conversation_field|api_version|scope|folder|.*_(env|file)"
)
#: Headers, parameters of a query, and fields of a request's body.
_HARMLESS_FIELD = re.compile(
    r"accept(-language)?|content-type|user-agent|(anthropic|openai)-beta|((api|anthropic)[-_])?version"
    r"|model|role|type|format|stream|lang(uage)?|locale|(response_)?mode|(reasoning_)?effort|tool_choice"
    r"|assistant_id",
    re.IGNORECASE,
)
_SCHEME = re.compile(r"bearer|basic|token|api-key|oauth", re.IGNORECASE)
_FILLED_IN_LATER = re.compile(rf"(\b\w{{1,40}}=)?({VARIABLE.pattern}|\{{\{{\s*\w+\s*\}}\}})")
#: Anything shorter is too easy to guess to be a secret.
_SHORTEST_IN_A_URL = 8
_PLAIN_WORD = re.compile(r"(?!.*[b-df-hj-np-tv-xz]{5})[a-zа-яё]{0,20}|[a-z0-9]{1,3}|v\d{1,2}(alpha|beta)\d?")
_HOST_WORD = re.compile(rf"({_PLAIN_WORD.pattern})\d{{0,4}}", re.IGNORECASE)
_API_WORD = re.compile(
    r"(v\d+(alpha|beta)?\d?|api|ai|a2a|mcp|agent|answer|anthropic|assistant|bot|chat|chatbot|compatible"
    r"|completion|conversation|customer|deployment|dialog|endpoint|foundation|function|gateway|generate"
    r"|inference|internal|invoke|jsonrpc|langgraph|location|message|mode|model|openai|order|prediction"
    r"|prod|production|project|provider|question|response|service|staging|stream|support|test|tool|webhook"
    r"|workflow|well|known|card|json|)s?"
)
_FUNCTION = re.compile(
    r"(add|book|cancel|change|check|create|delete|find|get|issue|list|lookup|order|search|send|set|update)_\w+"
)
_HOST_LABEL = re.compile(r"(?<![\w-])[\w-]+(?=(?:\.[\w-]+){2})")
_LOOKS_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-z])[\w.~+/=:%-]{12,}", re.IGNORECASE | re.ASCII)
_PART = re.compile(r'(?:([\w.-]{1,40})=(?![=\s;]|$))?"?([^\s;,:"&]+)')
# A password that was not escaped may hold any character.
_URL = re.compile(
    r"(?P<scheme>[^/?#@]*//)?(?:(?P<user>[^/?#]*|[^/?#:]*:(?!\d+[/?#]|//).*)@)?"
    r"(?P<host>[^/?#]*)(?P<path>[^?#]*)(?P<query>.*)",
    re.DOTALL,
)
_PARAMETER = re.compile(r"([?&#])(?:([^=&#]*)(=)(?![=&#]|$))?([^&#]+)")

Place = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Secret:
    #: The setting that is this value, or the URL that holds it.
    place: Place
    value: Any
    #: Surely a key. Any other secret may also be a shop's name, which an answer is free to say.
    credential: bool


Replace = Callable[[Secret], Any]


def is_stand_in(value: Any) -> bool:
    return isinstance(value, str) and bool(_STAND_IN.fullmatch(value))


def not_stored(place: Place, stand_in: str) -> str:
    return msg(
        "{place}: {name} stands for a secret that is not stored here. Put the value in its place.",
        ".".join(map(str, place)),
        stand_in,
    )


def with_replaced(target: Mapping[str, Any], replace: Replace) -> dict[str, Any]:
    """A connection or a handler, as JSON, with `replace(secret)` in the place of each of its secrets."""
    result = dict(target)
    if not target.get("endpoint", "python:").strip().startswith("python:"):
        result["endpoint"] = url_with_replaced(target["endpoint"], replace)
    if (variable := target.get("api_key_env")) and not VARIABLE_NAME.fullmatch(variable):
        result["api_key_env"] = replace(Secret(("api_key_env",), variable, credential=True))
    for group in target.keys() & {"headers", "options"}:
        result[group] = _value((group,), target[group], replace)
    return result


def secrets_in(target: Mapping[str, Any]) -> list[Secret]:
    found: list[Secret] = []
    with_replaced(target, found.append)
    return found


def url_with_replaced(url: str, replace: Replace, place: Place = ("endpoint",)) -> str:
    """Harmless in a URL are its domain, the names in its query, and the usual words of hosts and paths."""
    parts = _URL.fullmatch(url)
    assert parts

    def segment(before: str, text: str) -> str:
        if _is_template(text) or _is_usual_step(before, text):
            return text
        return str(replace(Secret(place, text, bool(_LOOKS_RANDOM.fullmatch(text)))))

    def label(match: re.Match[str]) -> str:
        # No credential, so that an answer can link to its own host.
        return match[0] if _is_usual_label(match[0]) else str(replace(Secret(place, match[0], False)))

    def parameter(match: re.Match[str]) -> str:
        mark, name, equals, value = match.groups("")
        return f"{mark}{name}{equals}{_field(place, [name], value, replace)}"

    user = f"{replace(Secret(place, parts['user'], credential=True))}@" if parts["user"] else ""
    segments = parts["path"].split("/")
    path = "/".join(map(segment, ["", *segments], segments))
    host = _HOST_LABEL.sub(label, parts["host"]) if parts["scheme"] else parts["host"]
    return f"{parts['scheme'] or ''}{user}{host}{path}{_PARAMETER.sub(parameter, parts['query'])}"


def parts_of(value: str, *, credential: bool) -> Iterator[tuple[str, bool]]:
    """What may be quoted alone of `Bearer KEY`, `ann:PASSWORD` or `sid=KEY; lang=en`, and if it is a key."""
    parts = _PART.findall(value)
    for number, (name, part) in enumerate(parts, 1):
        if not _SCHEME.fullmatch(part):
            named = SECRET_NAME.search(name) if name else credential and number == len(parts)
            yield part, bool(named or _LOOKS_RANDOM.fullmatch(part))


def _value(place: Place, value: Any, replace: Replace) -> Any:
    option = str(place[1]) if place[0] == "options" and len(place) > 1 else ""
    if _HARMLESS_OPTION.fullmatch(option):
        return value
    if isinstance(value, dict):
        return {key: _value((*place, key), item, replace) for key, item in value.items()}
    if isinstance(value, list):
        return [_value((*place, index), item, replace) for index, item in enumerate(value)]
    if (option == "proxy" or option.endswith("_url")) and "://" in str(value):
        return url_with_replaced(value, replace, place)
    return _field(place, [step for step in place[1:] if isinstance(step, str)], value, replace)


def _field(place: Place, names: list[str], value: Any, replace: Replace) -> Any:
    named = any(map(SECRET_NAME.search, names))
    if not isinstance(value, str):
        return replace(Secret(place, value, named)) if named and type(value) is int else value
    if _is_template(value) or (not named and _HARMLESS_FIELD.fullmatch(names[-1]) and not is_stand_in(value)):
        return value
    # A body tells the agent things, such as the number of an order.
    random = place[:2] != ("options", "body") and _LOOKS_RANDOM.fullmatch(value)
    return replace(Secret(place, value, named or bool(random)))


def _is_template(text: str) -> bool:
    """Such as `Bearer ${KEY}` and `{{ message }}`."""
    rest = _FILLED_IN_LATER.sub("", text).strip(" ;,:")
    return not rest or (rest != text and bool(_SCHEME.fullmatch(rest)))


def _is_usual_step(before: str, step: str) -> bool:
    """Such as `v1`, `chat-messages`, `cancel_order`, and `gpt-4o-mini` after `deployments`."""
    words = re.split(r"[-_.]", step)
    if len(step) < _SHORTEST_IN_A_URL or before in ("deployments", "models") or _FUNCTION.fullmatch(step):
        sounds_secret = len(step) >= _SHORTEST_IN_A_URL and SECRET_NAME.search(step)
        return not sounds_secret and all(map(_PLAIN_WORD.fullmatch, words))
    return all(map(_API_WORD.fullmatch, words))


def _is_usual_label(label: str) -> bool:
    """Such as `us-east-1` and `shop-agent2`. Tunnels name a host by random characters, or by four words."""
    words = re.split(r"[-_]", label)
    is_plain = len(words) < 4 and all(map(_HOST_WORD.fullmatch, words)) and not SECRET_NAME.search(label)
    return len(label) < _SHORTEST_IN_A_URL or is_plain
