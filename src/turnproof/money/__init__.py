"""Tokens, what they cost, and whether cost or latency has risen."""
