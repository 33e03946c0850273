"""What checks and rules leave in a report."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict  # pydantic reads no other before Python 3.12


class Evidence(TypedDict):
    """A place in the dialog that code has verified."""

    #: `success` or `failure` for the arbiter's quotes, `check` for what a check matched.
    criterion: Literal["success", "failure", "check"]
    #: Whether it speaks for the agent or against it.
    good: bool
    #: An index into the dialog's messages, system prompt included.
    message: int
    quote: str
    #: Start and end in the message's content, in characters. Absent when the evidence is a call.
    span: NotRequired[list[int]]
    #: An index into the message's tool calls.
    call: NotRequired[int]


class CheckResult(TypedDict):
    #: The check as a line of text, such as `called: cancel_order with {"order_id": "4471"}`.
    check: str
    holds: bool
    reason: str
