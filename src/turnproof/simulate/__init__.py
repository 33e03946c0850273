"""Simulations: a simulated user pursues a goal, and checks and an arbiter judge the dialog."""
