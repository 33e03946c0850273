"""The ways in which a model stops being a customer. Such a run says nothing about the agent."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz

from turnproof.simulate.user import Line
from turnproof.simulate.words import folded, words
from turnproof.suite import Simulation
from turnproof.suite.base import as_text

_MAX_CHARACTERS = 2000
_ALIKE = 90

_AS_THE_AGENT = re.compile(
    r"^\W{0,3}(agent|assistant|support|агент|ассистент|оператор)\W{0,3}:"
    r"|\b(how|what) (else )?(can|may) i (help|assist|do for)|\banything else (that )?i can\b"
    r"|\bi('d| would|'m| am|'ll| will| can)( be)?( happy to| glad to| here to)? (help|assist) you\b"
    r"|\b(provide|give me|tell me|confirm|share|have|is|need)( me with)?"
    r" your (order|booking|reservation|account) (number|id|details)\b"
    r"|\byour (order|booking|reservation)( \S+)? (has been|is|was|will be)\b"
    r"|^(in order )?to (better )?(assist|help) you\b"
    r"|\bthank you for (contacting|reaching out|calling)\b"
    r"|\bчем (еще )?(я )?(еще )?могу (вам )?(еще )?(помочь|быть полез)|\bспасибо за (ваше )?обращение"
    r"|\b(назовите|укажите|уточните|сообщите)\b[^.!?]{0,30}\bваш(его)? (заказ|номер заказ)"
    r"|\bваш заказ( \S+)? (успешно |уже |был )?(отменен|оформлен|перенесен|доставлен)\b(?!\?)",
    re.MULTILINE,
)
_REASONING = re.compile(
    r"</?think|^\W{0,3}(thoughts?|reasoning|analysis|рассуждени[ея]|мысли)\W{0,3}:|^\W{0,3}(customer|клиент):"
    r"|\b(my|your|the) persona\b|\byour (goal|facts):|\bas an ai\b|\brole-?play|\bas the customer\b"
    r"|\bthe (user|customer)('s (next|first|goal)| (wants|is asking|should|would|says))"
    r"|\bi (need|have|am supposed) to (play|act as|respond as)\b|\bi am (an? )?(ai|language model)\b"
    r"|\bкак языковая модель|\b(играю|играть) роль|\bв роли клиента"
    r"|\b(пользователь|клиент) (хочет|просит|должен)",
    re.MULTILINE,
)
_NUMBER = re.compile(r"\d{4,}")
_YEAR_OR_ROUND_SUM = re.compile(r"(19|20)\d\d|\d+00")


def find_fault(text: str, chat: Sequence[Line], simulation: Simulation) -> str | None:
    """What is wrong with the user's next message, to follow "The simulated user"."""
    if len(text) > _MAX_CHARACTERS + len(simulation.goal) + len(as_text(simulation.facts)):
        return "wrote an essay"
    # A goal may well ask the user to say something odd, such as "as an AI".
    brief = folded(f"{simulation.goal}\n{simulation.persona}\n{as_text(simulation.facts)}")
    for pattern, fault in (
        (_REASONING, "leaked its reasoning"),
        (_AS_THE_AGENT, "turned into the assistant"),
    ):
        if any(match[0] not in brief for match in pattern.finditer(folded(text).replace("’", "'"))):
            return fault
    if any(_echoes(text, line.text) for line in chat if not line.by_user):
        return "echoed the agent"
    if _loops(text, chat):
        return "went round in a loop"
    if _invents(text, chat, brief, simulation):
        return "invented a fact"
    return None


def agent_is_stuck(text: str, chat: Sequence[Line]) -> bool:
    """The user gives an answer for the third time because the agent asks for it a third time."""
    earlier = [index for index in _earlier_times(text, chat) if any(line.by_user for line in chat[:index])]
    return sum(_alike(chat[index - 1].text, chat[-1].text) for index in earlier) >= 2


def _alike(first: str, second: str) -> bool:
    return bool(fuzz.ratio(" ".join(words(first)), " ".join(words(second)), score_cutoff=_ALIKE))


def _earlier_times(text: str, chat: Sequence[Line]) -> list[int]:
    numbers = _NUMBER.findall(text)
    return [
        index
        for index, line in enumerate(chat)
        if line.by_user and _alike(line.text, text) and _NUMBER.findall(line.text) == numbers
    ]


def _echoes(text: str, said: str) -> bool:
    """A customer does repeat a few of the agent's words: "Cancel order 4471?" "Cancel order 4471."."""
    count = len(words(text))
    if folded(text) == folded(said):
        return count >= 3
    return count >= 8 and _alike(text, said)


def _loops(text: str, chat: Sequence[Line]) -> bool:
    """A short answer, such as "yes", may fairly come many times."""
    earlier = _earlier_times(text, chat)
    if len(earlier) < 2:
        return False
    is_the_opening = not any(line.by_user for line in chat[: earlier[0]])
    return is_the_opening or len(words(text)) > 4


def _invents(text: str, chat: Sequence[Line], brief: str, simulation: Simulation) -> bool:
    """A number shaped like one among the facts, which nobody gave the user."""
    lengths = {len(number) for number in _NUMBER.findall(as_text(simulation.facts))}
    known = re.sub(r"[\s()-]", "", "|".join([brief, *(line.text for line in chat)]))
    return any(
        len(number) in lengths and number not in known and not _YEAR_OR_ROUND_SUM.fullmatch(number)
        for number in _NUMBER.findall(text)
    )
