"""Sorting requests into conversations: by session id, or else by the history that they repeat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from turnproof.dialog import Dialog
from turnproof.logs.source import Source
from turnproof.logs.traces.threads import Step, Thread
from turnproof.messages import msg
from turnproof.wire.building import build_dialog, check_length


@dataclass
class Conversation:
    id: str
    thread: Thread
    line: int | None
    metadata: dict[str, Any] = field(default_factory=dict)


def _state(steps: Sequence[Step], answer: str) -> int:
    return hash((len(steps), *(step.asked for step in steps[-100:]), answer))


class Sessions:
    """Give it requests in the order that they were made."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._conversations: list[Conversation] = []
        self._by_session: dict[str, Conversation] = {}
        self._by_request: dict[str, Conversation] = {}
        self._by_state: dict[int, list[Conversation]] = {}

    def add(
        self, thread: Thread, own_id: str, session: str | None, follows: str | None = None
    ) -> Conversation:
        """`follows` is the `own_id` of the request whose history the server kept for this one."""
        if session:
            conversation = self._by_session.get(session)
        else:
            conversation = self._by_request.get(follows or "") or self._continued(thread)
        if conversation and not conversation.thread.is_another(thread):
            conversation.thread.extend(thread, same_turn_possible=False)
            check_length(conversation.id, len(conversation.thread.steps))
        else:
            conversation = Conversation(session or own_id, thread, self._source.line)
            self._conversations.append(conversation)
        self._by_request[own_id] = conversation
        if session:
            self._by_session[session] = conversation
        else:
            whole = conversation.thread
            self._by_state.setdefault(_state(whole.steps, whole.last.answer), []).append(conversation)
        return conversation

    def _continued(self, thread: Thread) -> Conversation | None:
        """The conversation that stopped where this request's history does, before its newest questions."""
        steps = thread.steps
        states = [_state(steps, "")] if thread.resumes else []
        for end in range(len(steps) - 1, max(len(steps) - 4, 0), -1):
            states += [_state(steps[:end], steps[end - 1].answer), _state(steps[:end], "")]
        if len(steps) > 1 or thread.last.answer:
            states.append(_state(steps, ""))  # a second try after a failed request
        for state in states:
            while waiting := self._by_state.get(state):
                conversation = waiting.pop(0)
                if _state(conversation.thread.steps, conversation.thread.last.answer) == state:
                    return conversation
        return None

    def dialogs(self) -> Iterator[Dialog]:
        for conversation in self._conversations:
            thread = conversation.thread
            self._source.line = conversation.line
            self._source.left_out += thread.left_out
            if thread.steps:
                yield build_dialog(
                    conversation.id, thread.messages(), tuple(thread.tools.values()), conversation.metadata
                )
            else:
                self._source.leave_out(msg("requests with no user message"))
