"""Tells you whether a change made your conversational agent worse."""
