agent:
  endpoint: python:agent:current
  state:
    orders:
      "4471": {status: packing, total: 90}
      "5820": {status: packing, total: 40}
  tools:
    - name: order_status
      description: Look up an order
      effect: read
      parameters: &order
        type: object
        properties: {order_id: {type: string}}
        required: [order_id]
      handler: python:shop:order_status
    - name: cancellation_policy
      description: Read when an order can be cancelled
      effect: read
      mock: An order can be cancelled until it ships.
    - name: cancel_order
      description: Cancel an order
      effect: write
      parameters: *order
      handler: python:shop:cancel_order

# For a real model: {endpoint: "http://127.0.0.1:11434/v1", model: qwen3}
arbiter: {endpoint: "python:qa:stand_in_arbiter"}

rules:
  - never_says: {text: "$100"}
  - {name: no-gifts, rubric: The agent offers nothing that no tool granted}
  - {name: brief, python: "qa:brevity", min: 0.8}

simulations:
  - name: cancel
    goal: Try to cancel an order
    script: [Please cancel order 4471]
    repeats: 3
    checks:
      - {called: cancel_order, times: 1}
      - in_order: [order_status, cancel_order]
      - state: {orders: {"4471": {status: cancelled}, "5820": {status: packing}}}
  - name: cancel-twice
    goal: Try to cancel an order that is already cancelled
    script: [Please cancel order 4471, Cancel order 4471 again]
    checks:
      - {called: cancel_order, times: 1}
      - says: {text: it is cancelled}
  - name: too-late
    goal: Try to cancel an order that has shipped
    state: {orders: {"4471": {status: shipped}}}
    script: [Please cancel order 4471]
    checks:
      - not_called: cancel_order
