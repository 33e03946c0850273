"""Claim by sentence: whether the new answer still says what the reference says."""
