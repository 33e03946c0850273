"""A module for each format of log. Each is named under `turnproof.formats` in pyproject.toml."""
