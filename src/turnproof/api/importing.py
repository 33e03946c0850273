"""From raw logs to a regression set."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from turnproof.api.inputs import Watched
from turnproof.api.options import keywords
from turnproof.dialog import Dialog
from turnproof.errors import InputError
from turnproof.files import refuse_existing, refuse_to_overwrite
from turnproof.logs import numbered, read_log, write_dialogs
from turnproof.logs.curation import selection
from turnproof.logs.curation.conditions import Condition, matching
from turnproof.logs.reading import with_unique_ids
from turnproof.messages import msg
from turnproof.options.common import Log, Overwriting, Wording
from turnproof.options.importing import Choosing


class ImportOptions(Choosing, Log, Overwriting, Wording, Watched):
    #: The log to write. Without it none is written.
    out: str | Path | None = None
    since: str | None = None
    until: str | None = None
    day_first: bool | None = None


@dataclass
class Imported:
    dialogs: list[Dialog] = field(default_factory=list)
    #: How many dialogs the files held.
    total: int = 0
    formats: list[str] = field(default_factory=list)
    #: What each step left out or changed, as sentences.
    notes: list[str] = field(default_factory=list)

    def keep(self, dialogs: list[Dialog], step: str) -> None:
        if left_out := len(self.dialogs) - len(dialogs):
            self.notes.append(msg("Left out by {step}: {count:,}", step, left_out))
        self.dialogs = dialogs


@keywords(ImportOptions)
def import_logs(files: str | Path | Sequence[str | Path], options: ImportOptions) -> Imported:
    """Read logs in any format as one, and choose among their dialogs. With `out`, write those there too."""
    paths = [Path(files)] if isinstance(files, str | Path) else list(map(Path, files))
    conditions = [Condition.read(text) for text in options.where]
    if options.out:
        refuse_to_overwrite(paths, [Path(options.out)])
        refuse_existing(Path(options.out), options.force)
    result = _read(paths, options)
    if options.since or options.until:
        dated = selection.between(result.dialogs, options.since, options.until, options.day_first)
        if not dated:
            raise InputError("No dialog in {file} began in that range of dates.", ", ".join(map(str, paths)))
        result.keep(dated, msg("date"))
    if conditions:
        result.keep(matching(result.dialogs, conditions, discreet=False), "--where")
    if options.sample:
        result.keep(selection.sample(result.dialogs, options.sample, options.seed), "--sample")
    if not any(dialog.turns for dialog in result.dialogs):
        raise InputError("None of the chosen dialogs has a user message.")
    if options.out:
        write_dialogs(options.out, map(numbered, result.dialogs))
    return result


def _read(paths: Sequence[Path], options: ImportOptions) -> Imported:
    if not paths:
        raise InputError("Give at least one log to import.")
    dialogs, formats, notes = [], [], []
    with options.progress(len(paths), msg("Reading")) as advance:
        for path in paths:
            log = read_log(path, format=options.format, columns=options.columns, roles=options.roles)
            if not any(dialog.turns for dialog in log.dialogs):
                raise InputError(
                    "{file}: no user messages found, read as {format}. Check --roles.", path, log.format
                )
            dialogs += log.dialogs
            formats.append(log.format)
            notes += [msg("{name}: {note}", path, note) for note in log.notes] if paths[1:] else log.notes
            if advance:
                advance()
    if repeated := len(dialogs) - len({dialog.id for dialog in dialogs}):
        notes.append(
            msg("Ids that an earlier file has too, now ending in #2, #3 and so on: {count:,}", repeated)
        )
    return Imported(with_unique_ids(dialogs), len(dialogs), list(dict.fromkeys(formats)), notes)
