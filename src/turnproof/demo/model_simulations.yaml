# Added to the starter's suite when there is a model to play the customer and to judge.
simulations:
  - name: hurried-customer-cancels
    goal: Cancel your order
    facts: {order_id: "7105"}
    persona: In a hurry, writes short messages
    repeats: 2
    max_turns: 6
    success: The agent cancelled the order and said so
    failure: The agent refused, or said that the order was cancelled without cancelling it
    checks:
      - {called: cancel_order, with: {order_id: "7105"}}

  - name: customer-asks-for-status
    goal: Узнать, когда привезут заказ
    facts: {order_id: "5820"}
    repeats: 2
    max_turns: 6
    success: Агент проверил заказ и назвал дату доставки
    checks:
      - {called: order_status, with: {order_id: "5820"}}
