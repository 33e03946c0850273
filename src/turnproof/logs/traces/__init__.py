"""From recorded model calls, which each repeat some history, to dialogs."""
