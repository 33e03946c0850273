"""What the demo agent knows from the earlier turns of a conversation."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from turnproof.demo.days import take_day
from turnproof.demo.orders import ORDERS, OrderBook, run_tool
from turnproof.demo.understanding import Heard, hear
from turnproof.demo.wording import recognise
from turnproof.dialog import Turn

TASKS = ("status", "cancel", "reschedule")
_QUESTIONS = ("ask_order", "ask_day", "ask_confirmation", "not_found", "tool_failed")


@dataclass(slots=True)
class Memory:
    order_id: str | None = None
    #: What the customer asked for and has not yet got.
    task: str | None = None
    day: date | None = None
    #: The order whose cancellation the agent has just asked the customer to confirm.
    confirming: str | None = None

    def note(self, heard: Heard) -> None:
        self.order_id = heard.order_id or self.order_id
        self.day = heard.day or self.day
        if heard.topic in TASKS:
            self.task = heard.topic


def recall(turns: Sequence[Turn]) -> Memory:
    memory = Memory()
    for turn in turns:
        memory.note(hear(turn.user))
        phrase, values = recognise(turn.answer)
        memory.order_id = None if phrase == "not_found" else values.get("order_id", memory.order_id)
        memory.confirming = memory.order_id if phrase == "ask_confirmation" else None
        memory.task = {"ask_day": "reschedule", "ask_confirmation": "cancel"}.get(phrase or "", memory.task)
        if phrase not in _QUESTIONS:
            memory.task = memory.day = None
    return memory


def order_book_after(turns: Sequence[Turn]) -> OrderBook:
    """The book with this conversation's changes, read from the answers: a history may hide the calls."""
    book = dict(ORDERS)
    for turn in turns:
        phrase, values = recognise(turn.answer)
        if phrase == "cancelled":
            run_tool(book, "cancel_order", values["order_id"])
        elif phrase == "rescheduled" and (day := take_day(values["day"])[0]):
            run_tool(book, "reschedule_order", values["order_id"], day.isoformat())
    return book
