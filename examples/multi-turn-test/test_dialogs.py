"""A test for each reference dialog, against the agent in suite.yaml or `pytest --agent-endpoint URL`."""

from pathlib import Path

import pytest

from turnproof import assert_no_regression, load_dialogs

HERE = Path(__file__).parent


@pytest.mark.parametrize("dialog", load_dialogs(HERE / "gt_dialogs.jsonl"))
def test_single_dialog(dialog, agent_endpoint):
    assert_no_regression(dialog, agent=None if agent_endpoint else HERE / "suite.yaml")
