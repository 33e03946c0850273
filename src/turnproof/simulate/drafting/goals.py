"""Advice on goals. A good one is atomic, is not another's double, and is within the agent's reach."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from turnproof.messages import msg
from turnproof.suite import AgentDefinition, Simulation, Suite
from turnproof.text.gist import folded, language_of, stems, words
from turnproof.text.words import NEGATIONS, parses, word_set
from turnproof.wire.chat import json_text

_LONGEST_SPLIT = 2000
# Every other field, also one added later, tells two simulations apart.
_NOT_THE_SETTING = {"name", "goal", "repeats", "max_turns", "success", "failure", "checks", "min_pass_rate"}
_JOINT = re.compile(
    r"((?:[,;.]\s|\s(?:and|or|then|и|или|а|затем|потом)\s|\n)"
    r"(?:[\s,]|(?:and|or|then|also|finally|otherwise|after that|failing that|if (?:that|it|this) fails"
    r"|if (?:that|it|this) (?:does not|doesn't) work|if (?:that is |that's )?not(?: possible)?"
    r"|и|или|а|затем|потом|также|иначе|после (?:этого|чего)|если (?:не \w+|нельзя|нет)(?:, то)?)\b)*)",
    re.IGNORECASE,
)
_ENGLISH_VERBS = word_set(
    """try attempt ask find get learn check cancel change move reschedule book order buy return request add
    remove update pay track make place see know apply upgrade exchange reset delete open close"""
)
_BARE_VERBS = (_ENGLISH_VERBS - {"order", "book", "request", "return"}) | {"up", "out"}
_WISH = re.compile(r"\b(wants?|needs?|would like|хочу|хочет|нужно|надо)\b", re.IGNORECASE)
_SUBJECT = re.compile(r"\A(the )?(customer|user) ")
_PRONOUN = re.compile(r"\b(it|его|её|ее|их)\b(?=\s*\Z|\s+(?:to|for|на|в|к)\b)")
_ENGLISH_OBJECT = re.compile(r"\b(?:my|the|an?)\s(\w+)")
_EXPECTS_REFUSAL = re.compile(r"refus|declin|cannot|can't|\bnot\b|отказ|\bне\b")


class GoalWarning(NamedTuple):
    simulation: str
    kind: Literal["compound", "duplicate", "unsupported"]
    text: str
    #: For a compound goal, the goals to use in its place.
    split: tuple[str, ...] = ()


def read_wishes(listed: object) -> list[str]:
    """A model's list of a goal's wishes. It is only advice, so one of any other shape is none."""
    if not isinstance(listed, list) or not all(isinstance(wish, str) and words(wish) for wish in listed):
        return []
    return list(dict.fromkeys(wish.strip().encode(errors="replace").decode() for wish in listed))


def goal_warnings(suite: Suite, wishes: Mapping[str, Sequence[str]] | None = None) -> list[GoalWarning]:
    """`wishes` are a model's, by goal. A goal that is not among them is split by its grammar."""
    warnings = []
    seen: dict[object, str] = {}
    scope = scope_of(suite.agent) if suite.agent and not suite.agent.mcp_servers else ""
    known, language = stems(scope), language_of(scope)
    for simulation in suite.simulations:
        name = simulation.name
        if len(parts := _parts(simulation.goal, (wishes or {}).get(simulation.goal, ()))) > 1:
            listed = "; ".join(f"«{part}»" for part in parts)
            text = msg(
                "The goal is compound, so a failure will not say which part broke. Split it: {listed}", listed
            )
            warnings.append(GoalWarning(name, "compound", text, tuple(parts)))
        if (twin := seen.setdefault(fingerprint(simulation), name)) != name:
            text = msg("It duplicates {twin!r}: the same goal and the same setting.", twin)
            warnings.append(GoalWarning(name, "duplicate", text))
        if known and language == language_of(simulation.goal) and _is_unsupported(simulation, known):
            text = msg("No tool or instruction of the agent's mentions this goal, so it may be out of reach.")
            warnings.append(GoalWarning(name, "unsupported", text))
    return warnings


def _parts(goal: str, wishes: Sequence[str]) -> Sequence[str]:
    """A weak model copies the goal, or lists lines of the transcript. Neither is a reading of the goal."""
    is_read = wishes and all(stems(wish) & stems(goal) and words(wish) != words(goal) for wish in wishes)
    return wishes if is_read else split_goal(goal)


def scope_of(agent: AgentDefinition) -> str:
    tools = (f"{tool.name} {tool.description}" for tool in agent.tools)
    return "\n".join([agent.system_prompt(), *tools]).strip()


def fingerprint(simulation: Simulation) -> object:
    """Equal for two simulations that would play the same conversation."""
    setting = simulation.model_dump(exclude=_NOT_THE_SETTING)
    meaning = stems(simulation.goal) | (NEGATIONS & set(words(simulation.goal)))
    return frozenset(meaning), json_text(setting)


def _is_unsupported(simulation: Simulation, known: set[str]) -> bool:
    """A goal that is meant to be refused, or whose checks name what it needs, is as it should be."""
    if any(check.called or check.not_called for check in simulation.checks):
        return False
    return not (stems(simulation.goal) & known or _EXPECTS_REFUSAL.search(folded(simulation.success or "")))


def split_goal(goal: str) -> list[str]:
    """The goal's separate wishes; the goal itself if it has one."""
    first, *rest = _JOINT.split(goal.strip()) if len(goal) <= _LONGEST_SPLIT else [goal]
    # "Changes" is a verb only in a goal that is told in the third person.
    ending = "" if _starts_a_wish(first, "") else "s"
    if not rest or not (_WISH.search(first) or _starts_a_wish(first, ending)):
        return [goal]
    parts = [first]
    for joint, piece in zip(rest[::2], rest[1::2], strict=True):
        # "Find and cancel the order" is one wish, with one object.
        last = words(parts[-1])[-1]
        has_object = len(words(parts[-1])) > 1 and last not in _BARE_VERBS and not starts_with_verb(last)
        if has_object and _starts_a_wish(piece, ending):
            parts.append(piece)
        else:
            parts[-1] += joint + piece
    if len(parts) == 1:
        return [goal]
    parts[1:] = [_PRONOUN.sub(lambda match: _object_of(parts[0]) or match[0], part) for part in parts[1:]]
    return [part[0].upper() + part[1:].rstrip(". ") for part in parts]


def _starts_a_wish(piece: str, ending: str) -> bool:
    # "Order 4471" and "order number" are things, not wishes.
    first = re.match(r"(\w+) (?!\d|number|id\b|status|date|details)", _SUBJECT.sub("", piece.lower()))
    is_a_verb = first and first[1].removesuffix(ending) in _ENGLISH_VERBS
    return bool(is_a_verb) or starts_with_verb(piece)


def starts_with_verb(text: str, forms: Collection[str] = ("INFN", "impr")) -> bool:
    """A Russian infinitive or imperative, by the dictionary's names for them."""
    return any(
        form in parses(word)[0].tag for word in words(text)[:1] if not word.isascii() for form in forms
    )


def _object_of(wish: str) -> str | None:
    """What "it" stands for: the last thing that the first wish names."""
    if language_of(wish) == "en":
        things = _ENGLISH_OBJECT.findall(wish)
        return f"the {things[-1]}" if things else None
    for word in reversed(words(wish)):
        parsed = parses(word)[0]
        if parsed.tag.POS == "NOUN" and (form := parsed.inflect({"accs"})):
            return str(form.word)
    return None
