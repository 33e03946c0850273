"""Every feature through every interface, at a usual size and ten times it."""
