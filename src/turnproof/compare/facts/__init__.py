"""The values of one answer against those of another."""
