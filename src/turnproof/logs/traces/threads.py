"""Rebuilding one conversation from requests that each repeat some of its history."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import orjson

from turnproof.dialog import Message, Tool, ToolCall, calls_with_results
from turnproof.wire.values import as_text, unquoted

#: Matching this many turns back is enough to place a request, and keeps long conversations linear.
_LOOK_BACK = 8


def call_key(name: str, arguments: object) -> tuple[str, bytes]:
    """Ids are no use here: the same call often has another id in the next request's history."""
    return name, orjson.dumps(unquoted(as_text(arguments)), option=orjson.OPT_SORT_KEYS)


@dataclass
class Step:
    """One user message and the agent's reaction, put together from every account of it."""

    question: Message | None
    said: list[Message] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    #: By position in `calls`.
    results: dict[int, Message] = field(default_factory=dict)

    @property
    def asked(self) -> str:
        return self.question.content.strip() if self.question else ""

    @property
    def answer(self) -> str:
        is_answered = self.said and self.said[-1].role == "assistant" and not self.said[-1].tool_calls
        return self.said[-1].content.strip() if is_answered else ""

    def is_same(self, other: "Step") -> bool:
        # A question may be wrapped in retrieved context when it is new, and bare in later history.
        return self.asked == other.asked or (self.answer != "" and self.answer == other.answer)

    def add(self, messages: Sequence[Message]) -> None:
        """Take what is new in another account of this step."""
        known: dict[tuple[str, bytes], deque[int]] = defaultdict(deque)
        for index, call in enumerate(self.calls):
            known[call_key(call.name, call.arguments)].append(index)
        texts = {message.content.strip() for message in self.said}
        places = []
        for message in messages:
            if message.role == "tool":
                continue
            count = len(self.calls)
            for call in message.tool_calls:
                same = known.get(call_key(call.name, call.arguments)) if known else None
                places.append(same.popleft() if same else len(self.calls))
                if places[-1] == len(self.calls):
                    self.calls.append(call)
            text = "" if message.content.strip() in texts else message.content
            if text or len(self.calls) > count:
                self.said.append(replace(message, content=text, tool_calls=tuple(self.calls[count:])))
        if any(message.role == "tool" for message in messages):
            self._add_results(messages, places)

    def _add_results(self, messages: Sequence[Message], places: list[int]) -> None:
        paired = set()
        for place, (_, result) in zip(places, calls_with_results(messages), strict=True):
            if result:
                self.results.setdefault(place, result)
                paired.add(id(result))
        for result in messages:
            if result.role == "tool" and id(result) not in paired:
                unanswered = [index for index in range(len(self.calls)) if index not in self.results]
                by_id = [index for index in unanswered if self.calls[index].id == result.tool_call_id]
                if unanswered:
                    self.results[(by_id or unanswered)[0]] = result

    def reply(self) -> Iterator[Message]:
        """Each call is followed by its result, and calls that were made together share a message."""
        count = 0
        for message in _joined(self.said):
            yield message
            for index, call in enumerate(message.tool_calls, count):
                if result := self.results.get(index):
                    yield replace(result, tool_call_id=call.id or None, name=result.name or call.name)
            count += len(message.tool_calls)


def _joined(said: list[Message]) -> Iterator[Message]:
    """A remark just before a call goes in the call's message, so that it is not taken for the answer."""
    held = None
    for message in said:
        if held and held.role == "assistant" and not held.tool_calls and not message.content:
            held = replace(held, tool_calls=message.tool_calls)
            continue
        if held:
            yield held
        held = message
    if held:
        yield held


class Thread:
    """A conversation as far as it is known. It starts as one request with its response."""

    def __init__(
        self, history: Sequence[Message], reply: Sequence[Message], tools: Iterable[Tool] = ()
    ) -> None:
        start = next((i for i, message in enumerate(history) if message.role != "system"), len(history))
        self.system = list(history[:start])
        self.tools = {tool.name: tool for tool in tools}
        self.left_out: Counter[str] = Counter()
        #: It was written as a conversation of several turns, and not as one request.
        self.is_whole = False
        #: The request went on with a turn in progress, such as by sending a tool's result.
        self.resumes = not history or history[-1].role != "user"
        accounts: list[tuple[Message | None, list[Message]]] = [(None, [])]
        for message in (*history[start:], *reply):
            if message.role == "user":
                accounts.append((message, []))
            else:
                accounts[-1][1].append(message)
        #: What came before the first user message: a greeting, or the rest of an earlier request's turn.
        self.opening = accounts[0][1]
        self.steps = [Step(question) for question, _ in accounts[1:]]
        for step, (_, messages) in zip(self.steps, accounts[1:], strict=True):
            step.add(messages)

    @property
    def last(self) -> Step:
        return self.steps[-1] if self.steps else Step(None)

    @property
    def instructions(self) -> list[str]:
        return [message.content for message in self.system]

    def is_another(self, later: "Thread") -> bool:
        """Joined logs reuse ids. Records of one conversation share a question, or hold a turn each."""
        asked = (step.asked for step in self.steps)
        return (self.is_whole or later.is_whole) and {step.asked for step in later.steps}.isdisjoint(asked)

    def anchor(self, later: "Thread", end: int | None = None) -> int | None:
        """Where this thread's last step is among the later one's steps before `end`."""

        def fit(index: int) -> tuple[bool, int, int]:
            back = range(min(index + 1, len(self.steps), _LOOK_BACK))
            run = next((n for n in back if not self.steps[-1 - n].is_same(later.steps[index - n])), len(back))
            return run == min(index + 1, _LOOK_BACK), run, -abs(index + 1 - len(self.steps))

        places = [
            index for index, step in enumerate(later.steps[:end]) if self.steps and self.last.is_same(step)
        ]
        return max(places, key=fit, default=None)

    def extend(self, later: "Thread", *, same_turn_possible: bool) -> None:
        """Take what is new in a later request. The user may well say the same thing twice."""
        self.system = self.system or later.system
        self.tools = later.tools | self.tools
        end = None if same_turn_possible or self._may_be_last_step(later) else -1
        anchor = self.anchor(later, end)
        if anchor is None:
            if not self.steps:
                self.opening = later.opening or self.opening
            elif [m.content for m in self.opening] != [m.content for m in later.opening]:
                self.last.add(later.opening)
            self.steps += later.steps[self._shared_start(later) :]
            self.left_out += later.left_out
            return
        account = later.steps[anchor]
        if account.answer and self.last.answer and account.answer != self.last.answer:
            self.last.said.pop()  # asked again, or edited before the user saw it
        self.last.add(list(account.reply()))
        self.steps += later.steps[anchor + 1 :]
        self.left_out |= later.left_out

    def _may_be_last_step(self, later: "Thread") -> bool:
        if self.last.asked != later.last.asked:
            return False
        if later.resumes or not self.last.answer:
            return True
        # The same history again is a regenerated answer, unless a sliding window would look the same.
        asked = [step.asked for step in self.steps]
        return len(set(asked)) > 1 and asked == [step.asked for step in later.steps]

    def _shared_start(self, later: "Thread") -> int:
        """Examples pinned at the start of each request, or the turns before one that the user edited."""
        pairs = list(zip(self.steps, later.steps[:-1], strict=False))
        return next((n for n, (mine, theirs) in enumerate(pairs) if mine.asked != theirs.asked), len(pairs))

    def messages(self) -> list[Message]:
        messages = [*self.system, *self.opening]
        for step in self.steps:
            reply = list(step.reply())
            if reply and not reply[-1].scored:  # without its answer, the calls before it are no reference
                reply = [replace(m, scored=m.role != "assistant") for m in reply]
            messages += filter(None, (step.question, *reply))
        return messages
