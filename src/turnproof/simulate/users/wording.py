"""Telling a broken customer by its wording, for a run that has no arbiter to tell by meaning."""

import re
from collections.abc import Sequence

from turnproof.messages import msg
from turnproof.simulate.users.user import Line
from turnproof.simulate.users.user_faults import LEAKED, NUMBER, TURNED, brief_of
from turnproof.suite import Simulation
from turnproof.text.gist import folded
from turnproof.wire.chat import json_text

# Only what hardly any customer would write: a miss costs less than voiding a sound conversation.
_AS_THE_AGENT = re.compile(
    r"\b(how|what) (else )?(can|may) i (help|assist)(?= you| today| with|\W*$| ?\?)"
    r"|\b(provide|give me|tell me|confirm) your (order|booking|reservation|account) (number|id)\b"
    r"|^(in order )?to (better )?(assist|help) you\b"
    r"|\bi('ve| have) (cancell?|updat|mov|refund)ed "
    r"(your (order|booking|reservation)\b|(the )?\w+ #?\d+ for you\b)"
    r"|\bчем (еще )?(я )?(еще )?могу (вам )?(еще )?(помочь|быть полез)"
    r"|\b(назовите|укажите|уточните|сообщите)\b[^.!?]{0,30}\bваш(его)? (заказ|номер заказ)"
    r"|^(\w+[,.!] )?(ваш заказ( \S+)? (успешно )?(отменен|оформлен|перенесен)\b(?!\?)"
    r"|я (отменил|перенес)\w* ваш заказ\b)",
    re.MULTILINE,
)
_REASONING = re.compile(
    r"\b(my|your) persona\b|\bthe user (wants|is asking)\b|\bi am (an? )?(ai|language model)\b"
    r"|\bкак языковая модель|\bигра(ю|ть) роль (клиент|покупател|пользовател)|\bпользователь (хочет|просит)"
)
_YEAR = re.compile(r"(19|20)\d\d")


def fault_by_wording(text: str, chat: Sequence[Line], simulation: Simulation) -> str | None:
    """What is wrong with the user's next message, to follow "The simulated user"."""
    # A goal may well ask the user to say something odd.
    for pattern, fault in ((_REASONING, LEAKED), (_AS_THE_AGENT, TURNED)):
        if any(match[0] not in brief_of(simulation) for match in pattern.finditer(folded(text))):
            return fault
    return msg("invented a fact") if _invents(text, chat, simulation) else None


def _invents(text: str, chat: Sequence[Line], simulation: Simulation) -> bool:
    """A number shaped like one among the facts, which nobody gave the user."""
    if not simulation.facts:
        return False
    facts = NUMBER.findall(json_text(simulation.facts))
    lengths = {len(number) for number in facts if not _YEAR.fullmatch(number)}
    known = re.sub(r"[\s(),.-]", "", "|".join([brief_of(simulation), *(line.text for line in chat)]))
    # Only the last ten digits, since +7 900… is also written 8 900…
    return any(
        len(number) in lengths
        and number[-10:] not in known
        and not (_YEAR.fullmatch(number) or number.endswith("00"))
        for number in NUMBER.findall(text)
    )
