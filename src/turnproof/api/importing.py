"""From raw logs to a regression set."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from turnproof import logs
from turnproof.api.inputs import tracked
from turnproof.api.options import keywords
from turnproof.dialog import Dialog, Message
from turnproof.errors import InputError
from turnproof.files import refuse_existing, refuse_to_overwrite
from turnproof.logs import read_log, write_dialogs
from turnproof.logs.curation import selection
from turnproof.logs.curation.conditions import Condition, matching
from turnproof.logs.curation.summary import Coverage, called_tools
from turnproof.logs.reading import Guard, with_unique_ids
from turnproof.messages import edited, msg
from turnproof.options.common import Log, Overwriting, Watched, Wording
from turnproof.options.importing import Choosing, Dates, Redacting
from turnproof.wire.building import numbered

if TYPE_CHECKING:
    from turnproof.logs.curation.personal.redaction import Redacted, Seeding

Name = TypeVar("Name", str, Path)


class ImportOptions(Dates, Choosing, Redacting, Log, Overwriting, Wording, Watched):
    #: The log to write. Without it none is written.
    out: str | Path | None = None


@dataclass
class Imported:
    dialogs: list[Dialog] = field(default_factory=list)
    #: How many dialogs the files held.
    total: int = 0
    formats: list[str] = field(default_factory=list)
    #: What each step left out or changed, as sentences.
    notes: list[str] = field(default_factory=list)
    #: With `pick`: for `tools`, `languages` and `topics`.
    coverage: dict[str, Coverage] = field(default_factory=dict)

    def keep(self, dialogs: list[Dialog], note: Callable[[int], str]) -> None:
        if left_out := len(self.dialogs) - len(dialogs):
            self.notes.append(note(left_out))
        self.dialogs = dialogs


@keywords(ImportOptions)
def import_logs(files: str | Path | Sequence[str | Path], options: ImportOptions) -> Imported:
    """Read logs in any format as one, and choose among their dialogs. With `out`, write those there too."""
    paths = [Path(files)] if isinstance(files, str | Path) else list(map(Path, files))
    if not paths:
        raise InputError("Give at least one log to import.")
    if options.out:
        refuse_to_overwrite(paths, [Path(options.out)])
        refuse_existing(Path(options.out), options.force)
    result = chosen_from(paths, partial(_read, options=options), options)
    redact_if_asked(result, options)
    if options.out:
        write_dialogs(options.out, map(numbered, tracked(result.dialogs, msg("Writing"), options.progress)))
    return result


def chosen_from(names: Sequence[Name], read: Callable[[Name], logs.Log], options: ImportOptions) -> Imported:
    """The dialogs are not redacted yet. Faults in the options are found before any log is read."""
    if options.keep and not options.redact:
        raise InputError("--keep names what --redact leaves alone. Add --redact, or choose with --where.")
    conditions = [Condition.read(text) for text in options.where]
    result = _as_one(names, read, options)
    _choose(result, conditions, options)
    return result


def redact_if_asked(result: Imported, options: ImportOptions, seed: "Seeding | None" = None) -> None:
    if options.redact:
        redacted = _redacted(tracked(result.dialogs, msg("Redacting"), options.progress), options, seed)
        result.dialogs = redacted.dialogs
        result.notes.append(redacted.summary)


def _choose(result: Imported, conditions: Sequence[Condition], options: ImportOptions) -> None:
    """Each step imports its own libraries, so that a plain conversion waits for none."""
    whole = result.dialogs
    if options.since or options.until:
        dated = selection.between(result.dialogs, options.since, options.until, options.day_first)
        if not dated:
            raise InputError("No dialog began in that range of dates.")
        result.keep(dated, lambda count: msg("Left out by date: {count:,}", count))
    if conditions:
        matched = matching(result.dialogs, conditions, discreet=options.redact)
        result.keep(matched, lambda count: msg("Left out by --where: {count:,}", count))
    if options.dedupe:
        from turnproof.logs.curation.duplicates import without_duplicates

        dialogs = tracked(result.dialogs, msg("Looking for duplicates"), options.progress)
        distinct = list(without_duplicates(dialogs))
        result.keep(distinct, lambda count: msg("Left out by --dedupe: {count:,}", count))
    if options.sample:
        drawn = selection.sample(result.dialogs, options.sample, options.seed)
        result.keep(drawn, lambda count: msg("Left out by --sample: {count:,}", count))
    if not any(dialog.turns for dialog in result.dialogs):
        raise InputError("None of the chosen dialogs has a user message.")
    if options.pick:
        from turnproof.api.picking import pick_dialogs

        def disguised(dialogs: list[Dialog]) -> list[Dialog]:
            return _redacted(dialogs, options).dialogs if options.redact else dialogs

        picked = pick_dialogs(result.dialogs, options.pick, options.seed, disguised, options.progress)
        result.keep(picked.dialogs, lambda count: msg("Left out by --pick: {count:,}", count))
        tools = Coverage.of(called_tools(whole), called_tools(picked.dialogs))
        result.coverage = {"tools": tools, "languages": picked.languages, "topics": picked.topics}
        result.notes += picked.notes


def _redacted(dialogs: Iterable[Dialog], options: ImportOptions, seed: "Seeding | None" = None) -> "Redacted":
    from turnproof.logs.curation.personal.redaction import redact

    return redact(dialogs, options.keep, seed)


def _redacted_text(text: str, options: ImportOptions) -> str:
    return _redacted([Dialog("", (Message("user", text),))], options).dialogs[0].messages[0].content


def _read(path: Path, options: ImportOptions) -> logs.Log:
    guard: Guard = "off" if options.as_is else "strict"
    with options.progress(100, msg("Reading") + f" {path.name}, %") as advance:
        return read_log(path, guard=guard, on_percent=advance, **options.reading)


def _as_one(names: Sequence[Name], read: Callable[[Name], logs.Log], options: ImportOptions) -> Imported:
    dialogs, formats, notes = [], [], []
    for name in names:
        log = read(name)
        if not any(dialog.turns for dialog in log.dialogs):
            raise InputError(
                "{file}: no user messages found, read as {format}. Check --roles.", name, log.format
            )
        dialogs += log.dialogs
        formats.append(log.format)
        notes += [msg("{name}: {note}", name, note) for note in log.notes] if names[1:] else log.notes
    if options.redact:  # they quote the names of roles and sheets
        notes = [edited(note, partial(_redacted_text, options=options)) for note in notes]
    if repeated := len(dialogs) - len({dialog.id for dialog in dialogs}):
        notes.append(
            msg("Ids that an earlier file has too, now ending in #2, #3 and so on: {count:,}", repeated)
        )
    return Imported(with_unique_ids(dialogs), len(dialogs), list(dict.fromkeys(formats)), notes)
