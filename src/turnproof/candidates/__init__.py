"""Several agents in one run, side by side."""
