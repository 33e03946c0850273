"""Comparing an answer with its reference: metrics, facts, meaning and tool calls."""
