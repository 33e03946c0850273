"""Messages as JSON, in the shapes of the vendors. Logs, suites and live agents share these readers."""
