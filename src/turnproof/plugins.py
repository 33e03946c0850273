"""What installed packages add to Turnproof, its own formats and protocols included."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

# Each search reads a file of every installed package, so one serves all groups.
_installed = cache(entry_points)


@cache
def plugins(group: str) -> dict[str, EntryPoint]:
    return {point.name: point for point in _installed().select(group=f"turnproof.{group}")}
