"""A log collected as a test file, with a test for each dialog."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from turnproof.api.dialogs import assert_no_regression, load_dialogs
from turnproof.dialog import Dialog
from turnproof.errors import TurnproofError
from turnproof.messages import tr
from turnproof.report.text import one_line


class LogFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            dialogs = load_dialogs(self.path)
        except TurnproofError as error:
            raise self.CollectError(str(error)) from None
        answered = [any(turn.scored for turn in dialog.turns) for dialog in dialogs]
        if not any(answered):
            raise self.CollectError(
                tr("Nothing to test: no user message in {path} has an answer.", self.path)
            )
        for dialog, has_answer in zip(dialogs, answered, strict=True):
            test = DialogTest.from_parent(self, name=one_line(dialog.id), dialog=dialog)
            if not has_answer:
                test.add_marker(pytest.mark.skip(reason=tr("the dialog has no answer to compare with")))
            yield test


class DialogTest(pytest.Item):
    def __init__(self, *, dialog: Dialog, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.dialog = dialog

    def runtest(self) -> None:
        try:
            assert_no_regression(self.dialog)
        except (AssertionError, TurnproofError) as failure:
            raise pytest.fail.Exception(str(failure), pytrace=False) from None

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"dialog {self.name}"
