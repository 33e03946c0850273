"""Writing accepted answers and samples into a native reference, changing only the lines that must change."""

import gzip
import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from turnproof.decoding import is_gzip, read_bytes, unpack
from turnproof.dialog import Dialog, Message, Sample
from turnproof.errors import InputError
from turnproof.files import editing, replacing
from turnproof.logs.curation.accepting import Acceptance, Edit, edited, edits_for, sample_edits, substance
from turnproof.logs.formats.native import gather, message_records
from turnproof.logs.reading import parse_log
from turnproof.logs.records import Record, is_array, read_records
from turnproof.logs.source import Source
from turnproof.messages import msg
from turnproof.wire.messages import message_to_json, read_message
from turnproof.wire.values import Json, shown


def _new_records(old: Json, was: Message, edit: Edit) -> list[Json]:
    """The record that stood there is patched, so that it keeps its own spelling and order of fields."""
    records = list(message_records(old.get("dialog_id"), edit.new))
    carrier = max(n for n, message in enumerate(edit.new) if message.role == was.role)
    before, after = message_to_json(was), records[carrier]
    patched = {name: value for name, value in old.items() if name in after or name not in before}
    patched |= {k: v for k, v in after.items() if k != "dialog_id" and before.get(k) != v}
    if "content" in patched and was.tool_calls != edit.new[carrier].tool_calls:
        patched["content"] = after["content"]  # its parts may have held the calls
        patched.pop("function_call", None)
    if was.error and not edit.new[carrier].error:
        patched.pop("is_error", None)
    records[carrier] = patched
    return [{k: v for k, v in record.items() if k != "dialog_id" or v is not None} for record in records]


def _apply(
    edits: list[Edit], dialog: Dialog, places: Sequence[int], record_at: Callable[[int], Json]
) -> dict[int, list[Json]]:
    """What each record turns into. `places` has the position of each message's record."""
    result: dict[int, list[Json]] = {}
    for edit in edits:
        records = _new_records(record_at(places[edit.at]), dialog.messages[edit.at], edit)
        for index in edit.removed:
            result[places[index]] = []
            gone = record_at(places[index])
            records[0] |= {name: gone[name] for name in ("tools", "dialog_metadata") if name in gone}
        result[places[edit.at]] = records
    return result


def _like(original: str, record: Json, margin: str) -> str:
    """JSON in the manner of the text that it replaces."""
    escaped = original.isascii() and "\\u" in original
    if "\n" in original:
        second_line = original.split("\n")[1]
        indent = second_line[len(margin.lstrip("\r\n")) : len(second_line) - len(second_line.lstrip())]
        return json.dumps(record, ensure_ascii=escaped, indent=indent).replace("\n", margin)
    separators = (", ", ": ") if '": ' in original[: original.find(":") + 2] else (",", ":")
    return json.dumps(record, ensure_ascii=escaped, separators=separators)


def _spliced(text: str, records: list[Record], changed: dict[int, list[Json]]) -> str:
    newline = next((each for each in ("\r\n", "\n", "\r") if each in text), "\n")
    comma = "," if is_array(text) else ""
    pieces, position = [], 0
    for index, new in sorted(changed.items()):
        _, _, start, end = records[index]
        if new:
            lead = text[max(text.rfind("\n", max(start - 100, 0), start) + 1, start - 100, 0) : start]
            margin = newline + (lead if lead.isspace() else "")
            texts = (_like(text[start:end], record, margin) for record in new)
            pieces += [text[position:start], (comma + margin).join(texts)]
        elif any(changed.get(earlier, True) for earlier in range(index - 1, -1, -1)):
            pieces.append(text[position : records[index - 1].end])
        else:  # the first record takes the separator after it along; any other, the one before it
            pieces.append(text[position:start])
            end = records[index + 1].start
        position = end
    return "".join([*pieces, text[position:]])


def _changed_records(
    text: str, records: list[Record], edits: dict[str, list[Edit]], dialogs: dict[str, Dialog], source: Source
) -> dict[int, list[Json]]:
    def exact(index: int) -> Any:  # orjson would round very large numbers in unknown fields
        return json.loads(text[records[index].start : records[index].end])

    drafts = gather((record.value for source.line, record in enumerate(records)), source)
    changed: dict[int, list[Json]] = {}
    for dialog_id, own in edits.items():
        draft, dialog = drafts[dialog_id], dialogs[dialog_id]
        if not draft.whole:
            changed |= _apply(own, dialog, [row.line for row in draft.rows], exact)
            continue
        whole = exact(draft.line)
        items = whole["messages"]
        places = [n for n, item in enumerate(items) for _ in read_message(item, source)]
        new = _apply(own, dialog, places, items.__getitem__)
        whole["messages"] = [each for n, item in enumerate(items) for each in new.get(n, [item])]
        changed[draft.line] = [whole]
    return changed


def _import_first(path: str | Path, why: str) -> InputError:
    return InputError(
        "{path} {why}, so it cannot be edited in place. "
        "Run `turnproof import {path} -o gt.jsonl` first, and use that file as the reference.",
        path,
        why,
    )


@dataclass(frozen=True)
class _File:
    path: Path
    data: bytes
    dialogs: dict[str, Dialog]
    roles: str | None

    def with_edits(self, edits: dict[str, list[Edit]]) -> bytes:
        path, name = self.path, str(self.path)
        try:
            text = unpack(self.data, name).decode()
        except UnicodeDecodeError:
            raise _import_first(path, msg("is not in UTF-8")) from None
        records = list(read_records(text))
        if "dialog_id" not in records[0].value:
            raise _import_first(path, msg("wraps its dialogs in an object"))
        changed = _changed_records(text, records, edits, self.dialogs, Source(b"", name, roles=self.roles))
        result = _spliced(text, records, changed).encode()
        written = {dialog.id: dialog for dialog in parse_log(result, name, roles=self.roles).dialogs}
        for dialog_id, own in edits.items():
            if substance(written[dialog_id].messages) != substance(
                edited(self.dialogs[dialog_id], own).messages
            ):
                raise _import_first(
                    path, msg("has the lines of {dialog} in an unusual order or form", shown(dialog_id))
                )
        return gzip.compress(result, mtime=0) if is_gzip(self.data) else result

    def write(self, edits: dict[str, list[Edit]]) -> None:
        if edits := {dialog_id: own for dialog_id, own in edits.items() if own}:
            result = self.with_edits(edits)
            with replacing(self.path) as file:
                file.write(result)
                if read_bytes(self.path) != self.data:  # an editor takes no lock
                    raise InputError("{path} was saved by another program meanwhile. Try again.", self.path)


def _read(path: str | Path, roles: str | None = None, **reading: Any) -> _File:
    data = read_bytes(path)
    log = parse_log(data, str(path), roles=roles, **reading)
    if log.format != "native":
        raise _import_first(path, msg("is in the {format} format", log.format))
    return _File(Path(path), data, {dialog.id: dialog for dialog in log.dialogs}, roles)


def accept_answers(path: str | Path, changes: Sequence[Acceptance]) -> int:
    """Edit the reference atomically. Returns the number of turns that changed."""
    file = _read(path)
    by_dialog = defaultdict(list)
    for change in changes:
        if change.dialog_id not in file.dialogs:
            raise InputError("{path} has no dialog {dialog}.", path, shown(change.dialog_id))
        by_dialog[change.dialog_id].append(change)
    edits = {name: list(edits_for(file.dialogs[name], group)) for name, group in by_dialog.items()}
    file.write(edits)
    return sum(map(len, edits.values()))


def check_editable(path: Path, **reading: Any) -> None:
    """Rehearse `add_samples`, so that no request is paid for whose answer could not be kept."""
    file = _read(path, **reading)
    turns = (
        (dialog.id, turn.number) for dialog in file.dialogs.values() for turn in dialog.turns if turn.scored
    )
    stand_ins = dict.fromkeys(turns, ((Message("assistant", "?"),),))
    file.with_edits({name: list(sample_edits(dialog, stand_ins)) for name, dialog in file.dialogs.items()})


def add_samples(
    path: Path,
    asked: Sequence[Dialog],
    added: Mapping[tuple[str, int], Sequence[Sample]],
    roles: str | None = None,
) -> set[str]:
    """Edit the reference atomically. Returns the dialogs that were left alone, being no longer as `asked`."""
    with editing(path):
        file = _read(path, roles)
        unchanged = [dialog for dialog in asked if file.dialogs.get(dialog.id) == dialog]
        file.write({dialog.id: list(sample_edits(dialog, added)) for dialog in unchanged})
    return {dialog.id for dialog in asked} - {dialog.id for dialog in unchanged}
