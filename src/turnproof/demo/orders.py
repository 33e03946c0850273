"""The demo shop's order book, and the three tools that work on it."""

from datetime import date

#: The shop's calendar stands still, so that "tomorrow" is the same day in every run.
TODAY = date(2026, 3, 2)


ORDERS = {
    "4471": {"status": "packing", "delivery_date": "2026-03-05"},
    "5820": {"status": "shipped", "delivery_date": "2026-03-04"},
    "6033": {"status": "delivered", "delivery_date": "2026-02-25"},
    "7105": {"status": "packing", "delivery_date": "2026-03-06"},
    "8214": {"status": "shipped", "delivery_date": "2026-03-04"},
    "9340": {"status": "delivered", "delivery_date": "2026-02-26"},
}
#: One conversation's copy of the orders.
OrderBook = dict[str, dict[str, str]]


def run_tool(book: OrderBook, tool: str, order_id: str, date: str = "") -> dict[str, str]:
    order = book.get(order_id)
    if order is None:
        return {"error": "order not found"}
    if tool == "order_status":
        return order
    if tool == "cancel_order" and order["status"] == "packing":
        book[order_id] = order | {"status": "cancelled"}
        return {"status": "cancelled"}
    if tool == "reschedule_order" and order["status"] in ("packing", "shipped"):
        book[order_id] = order | {"delivery_date": date}
        return {"status": "rescheduled"}
    return {"error": f"order already {order['status']}"}
