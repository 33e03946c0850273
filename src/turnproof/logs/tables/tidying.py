"""What a table that is laid out for people needs before its rows are messages."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field

from turnproof.limits import MAX_FILE_BYTES, MAX_TABLE_MESSAGES
from turnproof.logs.branches import REGENERATED, last_branch
from turnproof.logs.source import Source
from turnproof.logs.tables.grid import Row, is_blank
from turnproof.logs.tables.headers import TEXTS
from turnproof.logs.times import Clock
from turnproof.messages import msg
from turnproof.wire.private import NOTES, is_private
from turnproof.wire.roles import Roles, plain
from turnproof.wire.values import Json, Malformed, as_text, shown

_TOTAL = re.compile(r"\s*(?:итого|всего|(?:grand )?total)\b", re.IGNORECASE)
_FIGURE = re.compile(r"\d[\d\s.,]*")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")
_AROUND_A_ROLE = re.compile(r"[():\[\]#№\d]")
_IDENTITY = ("dialog_id", "message_id", "turn_id", "timestamp", "role", "tool_calls", "tool_call_id", *TEXTS)


def without_totals(rows: Iterable[Row], width: int, source: Source) -> Iterator[Row]:
    held: list[Row] = []
    for row in rows:
        held.append(row)
        if not _is_total(row[1], width):
            yield from held
            held.clear()
    source.leave_out(msg("rows of totals"), len(held))


def _is_total(row: Json, width: int) -> bool:
    if len(row) >= width and all(row.values()):
        return False
    filled = (str(cell) for cell in row.values() if not is_blank(cell))
    if not _TOTAL.match(label := next(filled, "")) or "?" in label:
        return False
    figures = list(filled)
    return len(figures) + 1 < width and all(map(_FIGURE.fullmatch, figures))


def _identity(record: Json) -> int:
    return hash(str([record.get(name) for name in _IDENTITY]))


@dataclass
class Survey:
    """What must be known of all the records before the first is read."""

    rows: int = 0
    #: Rows that are marked as private, by whether they are the user's.
    private: Counter[bool] = field(default_factory=Counter)
    #: Rows with the message of the one before them, and something else of their own.
    copies: int = 0
    ids: Counter[str] = field(default_factory=Counter)
    roles: set[str] = field(default_factory=set)
    days: set[str] = field(default_factory=set)


def survey(records: Iterable[Row], source: Source) -> Survey:
    limit = MAX_TABLE_MESSAGES * source.max_bytes // MAX_FILE_BYTES  # lower where the file must be smaller
    before: Json = {}
    found, messages = Survey(), 0
    for line, record in records:
        messages += len(record.keys() & TEXTS) or 1
        if messages > limit:
            raise Malformed(
                "the table has more than the limit of {limit:,} messages. Split it in parts",
                limit,
                line=line,
            )
        found.rows += 1
        if is_private(record):
            found.private["question" in record or source.roles.lookup(record.get("role")) == "user"] += 1
        if before.get("content") == record.get("content") and before.get("answer") == record.get("answer"):
            found.copies += _identity(before) == _identity(record) and before != record
        before = record
        found.roles.add(str(record.get("role")))
        found.days.add(record.get("timestamp", "")[:10])
        if "dialog_id" in record:
            found.ids[str(record["dialog_id"])] += 1
            _check_id(str(record["dialog_id"]), line)
    return found


def _check_id(dialog_id: str, line: int) -> None:
    """Long ids that a spreadsheet has rounded would join different customers in one dialog."""
    if _ROUNDED_NUMBER.fullmatch(dialog_id):
        raise Malformed(
            "the dialog's id {id} was rounded by a spreadsheet. "
            "Export the table again, with that column as text",
            shown(dialog_id),
            line=line,
        )


def tidied(records: Iterable[Row], found: Survey, fields: Container[str], source: Source) -> Iterable[Row]:
    _learn_roles(found.roles, source.roles)
    if len(found.ids) == found.ids.total() > 1 and 2 * len(found.ids) <= found.rows:
        records = _with_ids_filled_down(records, source)
    # A mark that the user's words often bear is that of a private chat, unless `--columns` says otherwise.
    if found.private[False] > 3 * found.private[True] or "private" in fields or "public" in fields:
        records = _without_notes(records, source)
    if "annotator" in fields or "message_id" in fields or 2 * found.copies >= found.rows > found.copies + 1:
        records = _without_copies(records, source)
    return _on_last_branch(records, Clock(found.days), source) if "parent_id" in fields else records


def _with_ids_filled_down(records: Iterable[Row], source: Source) -> Iterator[Row]:
    """Merged cells that are saved as CSV leave the id on a dialog's first row only."""
    source.remarks.append(msg("Each id stands once, so the rows below it that have none are that dialog's."))
    above = None
    for line, record in records:
        above = record.setdefault("dialog_id", above)
        yield line, record


def _without_notes(records: Iterable[Row], source: Source) -> Iterator[Row]:
    for line, record in records:
        if is_private(record):
            source.leave_out(NOTES)
        else:
            yield line, record


def _without_copies(records: Iterable[Row], source: Source) -> Iterator[Row]:
    """What one annotator has twice was said twice. With no annotator or id, only the next row is a copy."""
    kept: Counter[int] = Counter()
    seen: Counter[int] = Counter()
    before = None
    for line, record in records:
        identity = _identity(record)
        if "annotator" in record:
            seen[own := hash((identity, str(record["annotator"])))] += 1
            is_copy = seen[own] <= kept[identity]
        else:
            is_copy = identity in kept if "message_id" in record else identity == before
        before = identity
        if is_copy:
            source.leave_out(msg("repeated rows, as for each annotator"))
        else:
            kept[identity] += 1
            yield line, record


def _on_last_branch(records: Iterable[Row], clock: Clock, source: Source) -> Iterator[Row]:
    dialogs = defaultdict(list)
    for row in records:
        dialogs[as_text(row[1].get("dialog_id"))].append(row)
    for rows in dialogs.values():
        ranks = clock.ranks([record.get("timestamp", "") for _, record in rows]) or range(len(rows))
        rows = [rows[index] for index in sorted(range(len(rows)), key=ranks.__getitem__)]
        links = [(record.get("message_id", record.get("id")), record.get("parent_id")) for _, record in rows]
        if len({as_text(record.get("question", n)) for n, (_, record) in enumerate(rows)}) == 1 and not any(
            parent for _, parent in links
        ):  # only the first question was asked, again and again
            source.leave_out(REGENERATED, len(rows) - 1)
            yield rows[-1]
        else:
            yield from (rows[index] for index in last_branch(links, source))


def _learn_roles(written: set[str], roles: Roles) -> None:
    names = set(map(plain, written))
    roles.given |= {n: kind for n in names if not roles.lookup(n) and (kind := _role_within(n, roles))}
    # A "human" is the user beside a bot alone, and an operator where there is also a customer.
    if any(roles.lookup(name) == "user" for name in names - {"human"}):
        roles.given.setdefault("human", "operator")
    if "contact" in names:  # helpdesks that call the customer so call their staff users
        roles.given.setdefault("user", "operator")


def _role_within(name: str, roles: Roles) -> str | None:
    """As in "Клиент:", "Anna (agent)" and "Оператор Анна"; "Customer care" is not a customer."""
    kinds = {roles.lookup(piece) for piece in _AROUND_A_ROLE.split(name)} - {None}
    words = name.split()
    if (
        not kinds
        and words
        and (opening := roles.lookup(words[0]))
        and not (opening == "user" and name.isascii())
    ):
        kinds = set(map(roles.lookup, words)) - {None}
    return kinds.pop() if len(kinds) == 1 else None
