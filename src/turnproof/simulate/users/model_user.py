"""A user played by a model."""

import random
import re
from collections.abc import Sequence
from uuid import uuid4

from turnproof.agents.protocol import Replier, Request
from turnproof.checks.model_replies import quoted
from turnproof.dialog import Message
from turnproof.errors import blaming
from turnproof.messages import msg
from turnproof.messages.terms import term
from turnproof.simulate.results import Ending
from turnproof.simulate.users.farewells import awaits_answer, only_pleasantries, only_thanks, says_goodbye
from turnproof.simulate.users.user import Interrupted, Line
from turnproof.simulate.users.user_faults import agent_is_stuck, blame, exact_fault
from turnproof.simulate.users.wording import fault_by_wording
from turnproof.suite import Simulation
from turnproof.text.gist import asks, language_of
from turnproof.wire.chat import json_text

_TEMPERATURE = 0.8
#: With no persona, each repeat takes the next of these, so repeats differ even at temperature 0.
MANNERS = (
    "polite and clear",
    "terse, no greeting",
    "informal",
    "a little impatient",
    "unsure, new to this",
    "formal",
    "friendly",
    "in a hurry, no capital letters",
)

_FIRST = "Write the customer's first message{}."
_NEXT = "Write the customer's next message{}."

_MARKER = re.compile(r"\[END\]", re.IGNORECASE)
_STOP = re.compile(r"[*`]{0,3}(?:\[END\]|\[КОНЕЦ\]|###STOP###|^END)[\s.!*`]{0,9}\Z|\A\[END\]", re.IGNORECASE)
_OWN_LABEL = re.compile(r"\A\**(customer|user|клиент|покупатель)\**:\**\s*", re.IGNORECASE)
# A model that has written its own line may go on with the transcript.
_AGENTS_LINE = re.compile(r'(?:\n|(?<=") )\**(?:agent|агент)\**:', re.IGNORECASE)


class ModelUser:
    """Knows the goal, the facts and the persona, and nothing of the criteria."""

    def __init__(
        self, simulation: Simulation, model: Replier, prompt: str, *, seed: int, repeat: int, attempt: int
    ) -> None:
        self._simulation = simulation
        self._model = model
        self._prompt = prompt
        self._random = random.Random(f"{seed}/{simulation.name}/{repeat}/{attempt}")
        self._manner = MANNERS[(seed + repeat - 1) % len(MANNERS)]
        self._leaving: Ending | None = None
        self._was_called_back = False
        self.ending: Ending | None = None

    async def speak(self, chat: Sequence[Line]) -> str | None:
        if self._leaving:
            # "Yes, cancel it" and gone: if the agent then asks something, the user is still there, once.
            if self._was_called_back or not awaits_answer(chat[-1].text):
                self.ending = self._leaving
                return None
            self._was_called_back = True
        reply = await self._ask(chat)
        if not reply.strip() and chat and asks(chat[-1].text):
            reply = await self._ask(chat)  # one empty reply to a question may be the server's slip
        text, self._leaving = _read(reply)
        if not any(line.by_user for line in chat) and self._leaving and only_pleasantries(text):
            raise Interrupted("user_broke", msg("The simulated user left before asking for anything."))
        if not text:
            self.ending = self._leaving
            return None
        if len(chat) > 2 and only_thanks(text) and only_thanks(chat[-2].text):
            self.ending = "user_goodbye"  # or the two would go on thanking each other
            return None
        if agent_is_stuck(text, chat, self._simulation):
            self.ending = "agent_stuck"
            return None
        if fault := self._fault(text, chat):
            raise Interrupted("user_broke", blame(fault, text))
        if self._leaving and only_pleasantries(text):
            self.ending = self._leaving
        return text

    def _fault(self, text: str, chat: Sequence[Line]) -> str | None:
        fault = exact_fault(text, chat, self._simulation)
        if fault or self._simulation.needs_arbiter:  # which reads the rest by its meaning
            return fault
        return fault_by_wording(text, chat, self._simulation)

    async def _ask(self, chat: Sequence[Line]) -> str:
        messages = (Message("system", self._prompt), Message("user", self._situation(chat)))
        seed = self._random.randrange(2**31)
        request = Request(messages, uuid4().hex, temperature=_TEMPERATURE, seed=seed, allow_empty=True)
        with blaming(term("simulator")):
            reply = await self._model.reply(request)
        if reply.error:
            raise Interrupted("error", msg("The simulator failed: {error}", reply.error))
        if reply.cut_off:
            raise Interrupted(
                "user_broke", msg("The simulated user's message was cut off at the token limit.")
            )
        return reply.text

    def _situation(self, chat: Sequence[Line]) -> str:
        simulation = self._simulation
        facts = "; ".join(
            f"{name.replace('_', ' ')}: {json_text(value)}" for name, value in simulation.facts.items()
        )
        opens = not any(line.by_user for line in chat)
        lines = [f"Your goal: {simulation.goal}", f"Your persona: {simulation.persona or self._manner}"]
        # Told to keep its facts, a small model still opens with all of them; so it learns them later.
        lines += [""] if opens else [f"Your facts: {facts or 'none beyond the goal'}", ""]
        # With its brackets off, a marker in the agent's words cannot come back as the user's own.
        lines += [
            f"{'Customer' if c.by_user else 'Agent'}: {quoted(_MARKER.sub('END', c.text))}" for c in chat
        ]
        language = " in Russian" if language_of(simulation.goal) == "ru" else ""
        return "\n".join([*lines, (_FIRST if opens else _NEXT).format(language)])


def _read(reply: str) -> tuple[str, Ending | None]:
    """The message for the agent, and the ending that comes with it."""
    text = _AGENTS_LINE.split(_OWN_LABEL.sub("", reply.strip()), maxsplit=1)[0].strip()
    marked = _MARKER.split(text)
    if len(marked) == 2 and (only_thanks(marked[1]) or says_goodbye(marked[1])):
        text = f"{marked[0].strip()} {marked[1].strip()} [END]"
    stops = bool(_STOP.search(_unquoted(text)))
    text = _unquoted(_STOP.sub("", _unquoted(text)).strip())
    if stops:
        return text, "user_done"
    if not text:
        return "", "user_silent"
    return text, "user_goodbye" if says_goodbye(text) else None


def _unquoted(text: str) -> str:
    if text.count('"') == 1:
        return text.strip('"')
    wrapped = len(text) > 1 and text[0] + text[-1] in ('""', "«»", "“”") and text[0] not in text[1:-1]
    return text[1:-1].strip() if wrapped else text
