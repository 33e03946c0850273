"""What work will take, foreseen from the length of its texts."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from typing_extensions import TypedDict

from turnproof.agents.protocol import Usage
from turnproof.connection import Connection
from turnproof.dialog import Message, Tool
from turnproof.money.prices import Prices
from turnproof.money.results import Spent
from turnproof.money.spending import Meter, described
from turnproof.wire.chat import json_text, tool_to_chat

#: The usual lengths, in tokens, of what nobody has written yet.
QUESTION, ANSWER, OPINION = 20, 60, 60
#: A message's role, and the marks around it.
FRAME = 4


class Need(NamedTuple):
    """Requests to one model."""

    role: str
    connection: Connection
    requests: int
    #: Of all these requests together.
    usage: Usage

    def times(self, count: int) -> "Need":
        usage = Usage(count * self.usage.input_tokens, count * self.usage.output_tokens)
        return self._replace(requests=count * self.requests, usage=usage)


class Foreseen(Spent):
    requests: int


class Total(TypedDict):
    requests: int
    tokens: int
    #: None when a price is unknown.
    cost: float | None


class Estimate(Total):
    currency: str
    spending: list[Foreseen]
    #: If every conversation reaches its turn limit, or every turn is flagged and asked again.
    at_most: Total


def tokens_in(text: str) -> int:
    """Four characters of English make a token, and about three of Russian."""
    return (len(text) + len(text.encode(errors="ignore")) + 7) // 8


def size_of(messages: Iterable[Message], tools: Iterable[Tool] = ()) -> int:
    said = (m.content + "".join(call.name + call.arguments for call in m.tool_calls) for m in messages)
    defined = (json_text(tool_to_chat(tool)) for tool in tools)
    return sum(FRAME + tokens_in(text) for text in (*said, *defined))


def estimate(likely: Iterable[Need], at_most: Iterable[Need], prices: Prices) -> Estimate:
    rows = _rows(likely, prices)
    most = _total(_rows(at_most, prices))
    return Estimate(**_total(rows), currency=prices.currency, spending=rows, at_most=most)


def _rows(needs: Iterable[Need], prices: Prices) -> list[Foreseen]:
    meter, requests = Meter(), Counter[tuple[str, str | None, str | None]]()
    for need in needs:
        model = described(need.connection)
        meter.add(need.role, model, need.usage)
        requests[need.role, model["model"], model["endpoint"]] += need.requests
    return [
        Foreseen(**row, requests=requests[row["role"], row["model"], row["endpoint"]])
        for row in meter.rows(prices)
    ]


def _total(rows: list[Foreseen]) -> Total:
    costs = [row["cost"] for row in rows if row["cost"] is not None]
    return Total(
        requests=sum(row["requests"] for row in rows),
        tokens=sum(row["tokens"]["input"] + row["tokens"]["output"] for row in rows),
        cost=round(sum(costs), 10) if len(costs) == len(rows) else None,
    )
