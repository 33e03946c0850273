"""Personal data: finding it, putting stand-ins in its place, and masking it. See docs/personal-data.md."""
