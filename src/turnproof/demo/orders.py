"""The demo shop's order book, and the three tools that work on it."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any

#: The shop's calendar stands still, so that "tomorrow" is the same day in every run.
TODAY = date(2026, 3, 2)


@dataclass(frozen=True, slots=True)
class Order:
    status: str
    delivery_date: str


ORDERS = {
    "4471": Order("packing", "2026-03-05"),
    "5820": Order("shipped", "2026-03-04"),
    "6033": Order("delivered", "2026-02-25"),
    "7105": Order("packing", "2026-03-06"),
    "8214": Order("shipped", "2026-03-04"),
    "9340": Order("delivered", "2026-02-26"),
}


class OrderBook:
    """One conversation's copy of the orders."""

    def __init__(self) -> None:
        self._orders = dict(ORDERS)

    def run(self, tool: str, order_id: str, date: str = "") -> dict[str, Any]:
        order = self._orders.get(order_id)
        if order is None:
            return {"error": "order not found"}
        if tool == "order_status":
            return {"status": order.status, "delivery_date": order.delivery_date}
        if tool == "cancel_order" and order.status == "packing":
            self._orders[order_id] = replace(order, status="cancelled")
            return {"status": "cancelled"}
        if tool == "reschedule_order" and order.status in ("packing", "shipped"):
            self._orders[order_id] = replace(order, delivery_date=date)
            return {"status": "rescheduled"}
        return {"error": f"order already {order.status}"}
