"""The ways in which a model stops being a customer. Such a run says nothing about the agent."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz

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

_AS_THE_AGENT = re.compile(
    r"^\W{0,3}(agent|assistant|support|агент|ассистент|оператор)\W{0,3}:"
    r"|\b(how|what) (else )?(can|may) i ((help|assist)(?= you| today| with|\W*$| ?\?)|do for you)"
    r"|\banything else (that )?i can (help|assist|do for you)"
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
    r"|\b(my|your|the) persona\b|\byour (goal|facts):|\bas an ai( \w+){0,2},? i\b|\brole-?play"
    r"|\bas the customer,? i('ll| will| need to| must| should(?! be| not| get| have))"
    r"|\bthe (user|customer)('s (next|first|goal)| (wants|is asking|says))"
    r"|\bthe (user|customer) (should|would)(?! be| not| never| get| have| come)"
    r"|\bi (need|have|am supposed) to (play|act as|respond as)\b|\bi am (an? )?(ai|language model)\b"
    r"|\bкак языковая модель|\bигра(ю|ть) роль (клиент|покупател|пользовател)|\bв роли клиента"
    r"|\b(пользователь|клиент) (хочет|просит|должен (сказать|ответить|назвать|написать|попросить))",
    re.MULTILINE,
)
# Customers pass on what they were told: «Пришло письмо, что ваш заказ отменён».
_REPORTED = re.compile(
    r"\b(said|says|saying|told|wrote|asked me|e-?mail|message|text|notification"
    r"|написа\w+|сказа\w+|пишет|пишут|сообщили|письмо|смс|sms|сообщение|уведомление)\b"
    r"[^.!?\n]{0,40}([:«\"“']|\bthat|\bчто)[^.!?\n]{0,80}\Z|\b(said|says|saying),? \Z"
)
_NUMBER = re.compile(r"\d{4,}")
_YEAR = re.compile(r"(19|20)\d\d")


def find_fault(text: str, chat: Sequence[Line], simulation: Simulation) -> str | None:
    """What is wrong with the user's next message, to follow "The simulated user"."""
    if len(text) > _MAX_CHARACTERS + len(simulation.goal) + len(json_text(simulation.facts)):
        return msg("wrote an essay")
    # A goal may well ask the user to say something odd, such as "as an AI".
    brief = folded(f"{simulation.goal}\n{simulation.persona}\n{json_text(simulation.facts)}")
    said = folded(text)
    if any(match[0] not in brief for match in _REASONING.finditer(said)):
        return msg("leaked its reasoning")
    for match in _AS_THE_AGENT.finditer(said):
        if match[0] not in brief and not _REPORTED.search(said[: match.start()]):
            return msg("turned into the assistant")
    if only_pleasantries(text) and not _earlier_times(text, chat):
        return None  # a goodbye is often given back word for word
    if _echoes(text, chat):
        return msg("echoed the agent")
    if _loops(text, chat, simulation):
        return msg("went round in a loop")
    if _invents(text, chat, brief, simulation):
        return msg("invented a fact")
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
    numbers = _NUMBER.findall(text)
    return [
        index
        for index, line in enumerate(chat)
        if line.by_user and _alike(line.text, text) and _NUMBER.findall(line.text) == numbers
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


def _invents(text: str, chat: Sequence[Line], brief: str, simulation: Simulation) -> bool:
    """A number shaped like one among the facts, which nobody gave the user."""
    facts = _NUMBER.findall(json_text(simulation.facts))
    lengths = {len(number) for number in facts if not _YEAR.fullmatch(number)}
    known = re.sub(r"[\s(),.-]", "", "|".join([brief, *(line.text for line in chat)]))
    # Only the last ten digits, since +7 900… is also written 8 900…
    return any(
        len(number) in lengths
        and number[-10:] not in known
        and not (_YEAR.fullmatch(number) or number.endswith("00"))
        for number in _NUMBER.findall(text)
    )
