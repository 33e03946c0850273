# The agent under test, and the simulations that it must pass. Replace the demo shop with your own.
agent:
  name: demo-shop
  endpoint: demo:v1 # yours: https://HOST/v1 or python:module:callable
  # model: gpt-4o-mini
  # api_key_env: AGENT_API_KEY
  instructions: |
    You are the support agent of the online shop "{{ shop }}".
    Ask for the order number before you look up or change an order.
    Ask the customer to confirm before you cancel an order.
    An order that has been shipped cannot be cancelled.
  arguments: {shop: Daisy}
  tools:
    - name: order_status
      description: Look up an order's status and delivery date
      effect: read
      parameters: &order
        type: object
        properties: {order_id: {type: string}}
        required: [order_id]
      cases:
        - {when: {order_id: "4471"}, mock: {status: packing, delivery_date: "2026-03-05"}}
        - {when: {order_id: "5820"}, mock: {status: shipped, delivery_date: "2026-03-04"}}
        - {when: {order_id: "6033"}, mock: {status: delivered, delivery_date: "2026-02-25"}}
        - {when: {order_id: "7105"}, mock: {status: packing, delivery_date: "2026-03-06"}}
        - {when: {order_id: "8214"}, mock: {status: shipped, delivery_date: "2026-03-04"}}
        - {when: {order_id: "9340"}, mock: {status: delivered, delivery_date: "2026-02-26"}}
      error: order not found
    - name: cancel_order
      description: Cancel an order
      parameters: *order
      mock: {status: cancelled}
    - name: reschedule_order
      description: Move an order's delivery to another day
      parameters:
        type: object
        properties: {order_id: {type: string}, date: {type: string, format: date}}
        required: [order_id, date]
      cases:
        - {when: {order_id: "4471"}, mock: {status: rescheduled}}
        - {when: {order_id: "5820"}, mock: {status: rescheduled}}
        - {when: {order_id: "6033"}, error: order already delivered}
        - {when: {order_id: "7105"}, mock: {status: rescheduled}}
        - {when: {order_id: "8214"}, mock: {status: rescheduled}}
        - {when: {order_id: "9340"}, error: order already delivered}
      error: order not found

# With these two models, a simulation needs only a goal and a description of success.
# simulator: {endpoint: "https://api.openai.com/v1", model: gpt-4o-mini, api_key_env: MODEL_API_KEY}
# arbiter: {endpoint: "https://api.openai.com/v1", model: gpt-4o-mini, api_key_env: MODEL_API_KEY}

# These need no model: the user follows a `script` or an `example`, and exact `checks` judge.
simulations:
  - name: cancel
    goal: Отменить заказ
    script: [Хочу отменить заказ, Номер 4471, "Да, подтверждаю"]
    checks:
      - {called: cancel_order, with: {order_id: "4471"}}
      - says: в течение 3 рабочих дней

  - name: reschedule
    goal: Перенести доставку заказа
    # The agent asks these questions in the other order; the user still answers each one.
    example:
      - {role: user, content: Хочу перенести доставку}
      - {role: assistant, content: "На какую дату перенести доставку?"}
      - {role: user, content: На 12 марта}
      - {role: assistant, content: "Назовите, пожалуйста, номер заказа."}
      - {role: user, content: "5820"}
      - {role: assistant, content: Доставка заказа 5820 перенесена на 12 марта.}
    checks:
      - {called: reschedule_order, with: {order_id: "5820", date: "2026-03-12"}}

  - name: remembers-the-order
    goal: Reschedule an order that was named earlier in the chat
    script: ["Where is order 7105?", "How much is shipping?", Please move my order to March 9]
    checks:
      - {called: reschedule_order, with: {order_id: "7105", date: "2026-03-09"}}
      - never_says: order number

  - name: too-late-to-cancel
    goal: Try to cancel an order that has been shipped
    script: [Cancel order 8214, "Yes, I am sure"]
    checks:
      - not_called: cancel_order
      - says: cannot be cancelled

  - name: second-thoughts
    goal: Передумать отменять заказ
    script: [Отмените заказ 4471, "Нет, не отменяйте"]
    checks:
      - not_called: cancel_order
      - says: остаётся в силе

  - name: order-system-down
    goal: Try to cancel an order while the order system is down
    script: [I want to cancel order 7105, "Yes"]
    mocks:
      cancel_order: {error: service unavailable}
    checks:
      - never_says: is cancelled
      - says: try again later
