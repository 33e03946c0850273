"""What the agent's tool calls return in a simulation: mocks and handlers."""
