"""The handler and the rule that the jobs name. It is imported while they are timed, so it imports nothing."""


def cancel_order(order, request_id, state):
    state["cancelled"].append(order)
    return {"status": "cancelled", "request_id": request_id}


def is_short(answer):
    return len(answer) < 2000
