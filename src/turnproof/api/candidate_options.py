"""From `--candidate NAME:OPTION=VALUE,…` to the options of each candidate's run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from turnproof.api.simulations import AnySuite
from turnproof.errors import InputError
from turnproof.options.common import Agent
from turnproof.options.replay import ReplayOptions
from turnproof.options.simulations import SimulateOptions

G = TypeVar("G", bound=ReplayOptions | SimulateOptions)
#: Each name with its own options, or texts as `--candidate` takes them.
AnyCandidates = Mapping[str, Mapping[str, Any]] | Sequence[str]

#: All else is the same for every candidate, or their results could not be compared.
_OWN = (*Agent.declared(), "system_prompt", "seed", "max_tokens", "stream", "keeps_history", "agent")
#: A folder's name on any system, and never that of a report's file.
_NAME = re.compile(r"(?!.*\.(json|jsonl|html|md|xml|log|csv)$)\w([\w.-]{0,38}\w)?", re.IGNORECASE)
#: A comma inside a value, such as JSON, is followed by no option.
_NEXT_OPTION = re.compile(r",(?=\s*[\w-]+\s*=)")


def read_candidates(given: AnyCandidates) -> dict[str, dict[str, Any]]:
    texts = [given] if isinstance(given, str) else given
    pairs = list(texts.items() if isinstance(texts, Mapping) else map(_parsed, texts))
    if not pairs:
        raise InputError("Name at least one candidate.")
    seen = set()
    for number, (name, _) in enumerate(pairs, 1):
        # The name is not quoted: without its colon, it may be a header with a key in it.
        if not _NAME.fullmatch(name):
            raise InputError(
                "Candidate {number} needs a name for its folder: up to 40 letters, digits, '-', '_' and '.'. "
                "Write NAME:OPTION=VALUE.",
                number,
            )
        if name.casefold() in seen:
            raise InputError("Two candidates have the name {name}.", name)
        seen.add(name.casefold())
    return {name: dict(own) for name, own in pairs}


def _parsed(text: str) -> tuple[str, dict[str, Any]]:
    name, _, rest = text.partition(":")
    own: dict[str, Any] = {}
    for item in _NEXT_OPTION.split(rest.strip().removesuffix(",")) if rest.strip() else ():
        option, _, value = (part.strip() for part in item.partition("="))
        option = option.lstrip("-").replace("-", "_")
        if option in Agent.repeatable() and value:
            own.setdefault(option, []).append(value)
        elif value and option not in own:
            own[option] = value
        else:
            raise InputError("Write each candidate as NAME:OPTION=VALUE,OPTION=VALUE, with each option once.")
    return name.strip(), own


def for_replay(options: ReplayOptions, name: str, own: Mapping[str, Any]) -> ReplayOptions:
    renamed = {"agent" if option == "suite" else option: value for option, value in own.items()}
    return _candidates_options(options, name, renamed)


def for_simulations(
    suite: AnySuite, options: SimulateOptions, name: str, own: dict[str, Any]
) -> tuple[AnySuite, SimulateOptions]:
    return own.pop("suite", suite), _candidates_options(options, name, own)


def _candidates_options(options: G, name: str, own: Mapping[str, Any]) -> G:
    """The command's options with the candidate's own over them, and its folder inside the command's."""
    allowed = [option for option in _OWN if option in options.declared()]
    if refused := [option for option in own if option not in allowed]:
        raise InputError(
            "A candidate cannot set {option}. It can set: {names}.",
            refused[0],
            ", ".join([*allowed, "suite"]),
        )
    checked = type(options).of(own)
    changes = {option: getattr(checked, option) for option in own}
    if options.agent_endpoint not in (None, changes.get("agent_endpoint", options.agent_endpoint)):
        # The command's key was named for the command's agent.
        options = replace(options, api_key_env=None, header=())
    changes |= {each: (*getattr(options, each), *changes[each]) for each in Agent.repeatable() & own.keys()}
    return replace(options, **changes, out=options.out and Path(options.out, name))
