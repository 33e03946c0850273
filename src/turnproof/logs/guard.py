"""The check behind every format: does what was read look like dialogs?"""

import re
from collections.abc import Sequence

from turnproof.dialog import Dialog, Turn
from turnproof.messages import msg
from turnproof.wire.values import shown

_QUOTE = r"""\\?["']"""
_OPENING = re.compile(r"\s*(?:data:\s*)?[\[{]")
_RESPONSE = re.compile(rf"{_QUOTE}(?:chat\.completion|finish_reason|finishReason|additional_kwargs)")
_ROLE = re.compile(
    rf"{_QUOTE}(?:role|type){_QUOTE}:\s?{_QUOTE}(?:user|assistant|system|model|human|ai){_QUOTE}"
)
_TEXT = re.compile(rf"{_QUOTE}(?:content|parts){_QUOTE}:")
_PERSONS_ID = re.compile(
    r"(?:user|customer|client|visitor|cus|u)[-_]?\d+|\w{0,30}(?:user|customer)_id\w*|\w{8}(?:-\w{4}){3}-\w{12}"
    r"|[\w.+-]+@[\w.-]+",
    re.IGNORECASE,
)


def is_payload(text: str) -> bool:
    """A model API's request, response or message, even if cut short. An agent's own JSON is not."""
    start = text[:5000] if _OPENING.match(text) else ""
    return bool(start and (_RESPONSE.search(start) or (_ROLE.search(start) and _TEXT.search(start))))


def flaw(dialogs: Sequence[Dialog], *, needs_answers: bool, is_native: bool) -> str | None:
    turns = [turn for dialog in dialogs for turn in dialog.turns]
    if not turns:
        return None
    if not any(turn.user.strip() for turn in turns):
        return msg("every question is empty")
    if needs_answers and not any(m.content or m.tool_calls for turn in turns for m in turn.reply):
        return msg("there are no answers, only questions such as {text}", shown(turns[0].user))
    for texts in ([turn.user for turn in turns], [text for turn in turns if (text := turn.answer)]):
        if 2 * len(raw := list(filter(is_payload, texts))) > len(texts):
            return msg("the texts are raw API payloads, such as {text}", shown(raw[0]))
    # A native log has no wrong column to take, and may well hold a few reruns of one question.
    if len(turns) >= (5 if is_native else 3) and _asks_one_thing(dialogs, turns):
        return msg("every question is the same, {text}", shown(turns[0].user))
    if len(turns) > 1 and all(_PERSONS_ID.fullmatch(turn.user) for turn in turns):
        return msg("every question is an id, such as {text}", shown(turns[0].user))
    return None


def _asks_one_thing(dialogs: Sequence[Dialog], turns: Sequence[Turn]) -> bool:
    """Not so for one dialog, a bot's command, copies of one exchange, or prompts that set different tasks."""
    question = turns[0].user
    if len(dialogs) < 2 or question.startswith("/") or any(turn.user != question for turn in turns):
        return False
    prompts = {tuple(message.content for message in dialog.opening) for dialog in dialogs}
    return len(prompts) == 1 and len({turn.answer for turn in turns}) > 1
