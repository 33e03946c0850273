"""A baseline that a run can do without, as in CI before the main branch has a report."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.options.common import Common

B = TypeVar("B", bound=Common)


def without_unfit_baseline(options: B, check: Callable[[Path], object]) -> tuple[B, list[str]]:
    """The options, less an optional baseline that is missing or that `check` refuses, and a note on that."""
    if not (options.baseline and options.baseline_optional):
        return options, []
    path, note = Path(options.baseline), msg("There is no baseline, so the run is judged by itself.")
    if path.is_file() or any(path.glob("*.json")):
        try:
            check(path)
        except InputError as error:
            note = msg("The baseline does not fit, so the run is judged by itself. {cause}", str(error))
        else:
            return options, []
    if (options.max_cost_rise, options.max_latency_rise) != (None, None):
        note += msg(" The limits on cost and latency are not checked.")
    return replace(options, baseline=None, max_cost_rise=None, max_latency_rise=None), [note]
