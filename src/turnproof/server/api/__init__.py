"""The HTTP API, a module for each section of the app."""
