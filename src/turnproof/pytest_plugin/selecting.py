"""`--only` and `--tag` among the collected tests."""

from operator import itemgetter

import pytest

from turnproof.api.selecting import Label, selected
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.options.common import Selection
from turnproof.pytest_plugin.ahead import dialogs_of
from turnproof.report.text import one_line


def select_tests(config: pytest.Config, items: list[pytest.Item], only: list[str], tag: list[str]) -> None:
    """As with `-m`, a test of neither a dialog nor a simulation is deselected."""
    labelled = [(item, label) for item in items for label in _labels(item)]
    try:
        chosen = selected(labelled, itemgetter(1), Selection(only=only, tag=tag), msg("dialog or simulation"))
        if all(item.get_closest_marker("skip") for item, _ in chosen):
            raise InputError("Nothing to test: every selected test is skipped.")
    except InputError as error:
        # As an error of collection, since a usage error would crash an xdist worker.
        report = pytest.CollectReport("turnproof", "failed", one_line(str(error), 600), [])
        config.hook.pytest_collectreport(report=report)
        chosen = []
    kept = {item for item, _ in chosen}
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]


def _labels(item: pytest.Item) -> list[Label]:
    simulation = getattr(item, "simulation_label", None)
    return [simulation] if simulation else [(dialog.id, dialog.tags) for dialog in dialogs_of(item)]
