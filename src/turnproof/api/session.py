"""What the pytest plugin and the Python API share. The plugin imports this at start, so it stays small."""

from typing import Any

#: From pytest's command line and ini file. A call's own options come first.
session_options: dict[str, Any] = {}

#: The turns of the latest `compare_turns`, which the plugin shows when a test fails.
latest_turns: list[Any] = []
