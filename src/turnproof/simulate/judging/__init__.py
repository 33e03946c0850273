"""Judging a finished dialog: exact checks, then the arbiter."""
