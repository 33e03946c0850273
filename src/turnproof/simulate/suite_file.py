"""A suite on disk, whose examples may be logs in any format."""

from pathlib import Path

from turnproof.errors import InputError
from turnproof.logs import read_dialogs
from turnproof.suite import Suite, read_suite


def load_suite(path: Path | str) -> Suite:
    """The files that it names are relative to it."""
    return read_suite(Path(path), lambda name: read_dialogs(Path(path).parent / name))


def with_rules_of(suite: Suite, path: Path | str | None) -> Suite:
    """Another suite's rules join its own, and replace those of the same names. So does its arbiter."""
    if path is None:
        return suite
    other = load_suite(path)
    if not other.rules:
        raise InputError("{path} has no `rules`.", path)
    rules = {rule.title: rule for rule in (*suite.rules, *other.rules)}
    arbiters = {name: getattr(other, name) for name in ("arbiter", "more_arbiters", "votes") if other.arbiter}
    return suite.model_copy(update={"rules": list(rules.values()), **arbiters})
