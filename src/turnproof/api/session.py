"""What the pytest plugin tells the Python API. The plugin imports this at start, so it stays this small."""

from typing import Any

#: From pytest's command line and ini file. A call's own options come first.
session_options: dict[str, Any] = {}
