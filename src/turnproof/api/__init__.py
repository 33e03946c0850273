"""The Python API. The CLI and the pytest plugin are thin layers over it."""
