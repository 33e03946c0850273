"""The folder that a run writes to."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path

from turnproof.errors import InputError
from turnproof.files import file_digest
from turnproof.journal import FILE_NAME, Journal, journal_in_memory, open_journal
from turnproof.messages import msg
from turnproof.report.table import is_untouched

LOG_FILE = "failures.log"


def clear_reports(out: Path, names: Iterable[str]) -> list[str]:
    """Remove the last run's files, which would pass for this run's if it ended early. Returns notes."""
    notes = keep_labels(out)
    for name in names:
        (out / name).unlink(missing_ok=True)
    return notes


def keep_labels(out: Path) -> list[str]:
    """Move aside a turns.csv that someone has worked on. Returns notes."""
    table, page = out / "turns.csv", out / "report.html"
    # The page is written after the table. That shows any edit, but only until the folder is copied.
    if not table.exists() or (
        page.exists() and table.stat().st_mtime_ns <= page.stat().st_mtime_ns and is_untouched(table)
    ):
        return []
    kept = table.rename(out / f"turns-edited-{time.strftime('%Y%m%d-%H%M%S')}-{file_digest(table)[:6]}.csv")
    return [msg("The last run's turns.csv had been edited, so it is kept as {name}.", kept.name)]


def journal_in(
    out: Path | None, identity: object, resume: bool, *, in_memory: bool = False
) -> AbstractContextManager[Journal | None]:
    """Without a folder there is none, unless one `in_memory` is asked for."""
    if out is None and resume:
        raise InputError("`resume` needs the `out` folder of the interrupted run.")
    if out:
        return open_journal(out / FILE_NAME, identity, resume=resume)
    return journal_in_memory() if in_memory else nullcontext()


@contextmanager
def logging_to(out: Path | None) -> Iterator[None]:
    """Write each failed request to a file, which appears only when there is one."""
    if out is None:
        yield
        return
    logger = logging.getLogger("turnproof")
    level = logger.level
    with closing(logging.FileHandler(out / LOG_FILE, encoding="utf-8", delay=True)) as handler:
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        logger.addHandler(handler)
        logger.setLevel(min(logger.getEffectiveLevel(), logging.INFO))
        try:
            yield
        finally:
            logger.removeHandler(handler)
            logger.setLevel(level)
