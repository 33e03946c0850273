"""The built-in demo: an order-support agent, its reference dialogs and its simulations."""
