"""The tools. Each conversation gets its own copy of the suite's `state`."""


def order_status(order_id, state):
    return state["orders"][order_id]


def cancel_order(order_id, state):
    order = state["orders"][order_id]
    if order["status"] != "packing":
        raise ValueError(f"the order is {order['status']}")
    order["status"] = "cancelled"
    return {"status": "cancelled", "refund": order["total"]}
