"""The ways in which a model stops being a customer, as far as code can tell them exactly."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz

from turnproof.checks.model_replies import quoted
from turnproof.messages import msg
from turnproof.simulate.users.farewells import only_pleasantries
from turnproof.simulate.users.user import Line
from turnproof.suite import Simulation
from turnproof.text.gist import asks, folded, stems, words
from turnproof.text.words import NEGATIONS, word_set
from turnproof.wire.chat import json_text

_MAX_CHARACTERS = 2000
_ALIKE = 90
_SHORT_ANSWER = 4
_MAX_SAME_ANSWERS = 4
_ASSENT = word_set("yes yeah yep sure ok okay correct right да ага верно хорошо конечно подтверждаю")

# A line that is labelled as someone else's, or as a thought.
_AGENTS_LABEL = re.compile(
    r"^\W{0,3}(agent|assistant|support|агент|ассистент|оператор)\W{0,3}:", re.MULTILINE
)
_THOUGHT_LABEL = re.compile(
    r"</?think|^\W{0,3}(thoughts?|reasoning|analysis|рассуждени[ея]|мысли)\W{0,3}:|\byour (goal|facts):",
    re.MULTILINE,
)
NUMBER = re.compile(r"\d{4,}")
LEAKED = msg("leaked its reasoning")
TURNED = msg("turned into the assistant")


def brief_of(simulation: Simulation) -> str:
    return folded(f"{simulation.goal}\n{simulation.persona}\n{json_text(simulation.facts)}")


def blame(fault: str, text: str) -> str:
    return msg("The simulated user {fault}: {text}", fault, quoted(text[:300]))


def exact_fault(text: str, chat: Sequence[Line], simulation: Simulation) -> str | None:
    """What is wrong with the user's next message, to follow "The simulated user"."""
    if len(text) > _MAX_CHARACTERS + len(simulation.goal) + len(json_text(simulation.facts)):
        return msg("wrote an essay")
    for pattern, fault in ((_THOUGHT_LABEL, LEAKED), (_AGENTS_LABEL, TURNED)):
        if any(match[0] not in brief_of(simulation) for match in pattern.finditer(folded(text))):
            return fault
    if only_pleasantries(text) and not _earlier_times(text, chat):
        return None  # a goodbye is often given back word for word
    if _echoes(text, chat):
        return msg("echoed the agent")
    if _loops(text, chat, simulation):
        return msg("went round in a loop")
    return None


def agent_is_stuck(text: str, chat: Sequence[Line], simulation: Simulation) -> bool:
    """The user says a thing for the third time because the agent does, and not to dodge a question."""
    return _same_exchanges(text, chat) >= 2 and (_is_an_answer(text, simulation) or not asks(chat[-1].text))


def _same_exchanges(text: str, chat: Sequence[Line]) -> int:
    earlier = [index for index in _earlier_times(text, chat) if any(line.by_user for line in chat[:index])]
    return sum(_alike(chat[index - 1].text, chat[-1].text) for index in earlier)


def _is_an_answer(text: str, simulation: Simulation) -> bool:
    """It is short, or says yes or no, or gives a number or a fact."""
    said = words(text)
    return "?" not in text and bool(
        len(said) <= _SHORT_ANSWER
        or (_ASSENT | NEGATIONS).intersection(said)
        or re.search(r"\d", text)
        or stems(text) & stems(json_text(list(simulation.facts.values())))
    )


def _alike(first: str, second: str) -> bool:
    return bool(fuzz.ratio(" ".join(words(first)), " ".join(words(second)), score_cutoff=_ALIKE))


def _earlier_times(text: str, chat: Sequence[Line]) -> list[int]:
    numbers = NUMBER.findall(text)
    return [
        index
        for index, line in enumerate(chat)
        if line.by_user and _alike(line.text, text) and NUMBER.findall(line.text) == numbers
    ]


def _echoes(text: str, chat: Sequence[Line]) -> bool:
    """A customer does repeat the agent's words to agree: "Cancel order 4471?" "Cancel order 4471."."""
    said = words(text)
    for line in chat:
        nearly = len(said) >= 8 and said[0] not in _ASSENT and _alike(text, line.text)
        if nearly or (len(said) >= 3 and folded(text) == folded(line.text)):
            return not line.by_user  # the words belong to whoever said them first
    return False


def _loops(text: str, chat: Sequence[Line], simulation: Simulation) -> bool:
    """An answer may fairly come many times. To void it would excuse an agent that keeps asking."""
    earlier = _earlier_times(text, chat)
    if len(earlier) < 2:
        return False
    if not any(line.by_user for line in chat[: earlier[0]]) or _same_exchanges(text, chat) >= 2:
        return True
    if len(text.split()) <= _SHORT_ANSWER:  # a code such as "ZFA04Y" is one word
        return False
    return len(earlier) >= _MAX_SAME_ANSWERS or not (asks(chat[-1].text) and _is_an_answer(text, simulation))
