"""Simulations and replays as durable workflows."""
