"""What a table that is laid out for people needs before its rows are messages."""

import re

from turnproof.logs.source import Source
from turnproof.logs.tables.grid import Grid, is_blank
from turnproof.messages import msg
from turnproof.wire.roles import Roles, plain
from turnproof.wire.values import Malformed, shown

_TOTAL = re.compile(r"\s*(?:итого|всего|(?:grand )?total)\b", re.IGNORECASE)
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")
_AROUND_A_ROLE = re.compile(r"[():\[\]#№\d]")


def leave_out_totals(grid: Grid, source: Source) -> None:
    while grid.rows:
        filled = [str(cell) for cell in grid.rows[-1][1] if not is_blank(cell)]
        is_total = filled and _TOTAL.match(filled[0]) and "?" not in filled[0]
        if not is_total or len(filled) == len(grid.header) or not all(map(str.isdecimal, filled[1:])):
            return
        grid.rows.pop()
        source.leave_out(msg("rows of totals"))


def check_ids(grid: Grid, column: int) -> None:
    """Long ids that a spreadsheet has rounded would join different customers in one dialog."""
    for line, cells in grid.rows:
        if _ROUNDED_NUMBER.fullmatch(str(cells[column])):
            raise Malformed(
                "the dialog's id {id} was rounded by a spreadsheet. "
                "Export the table again, with that column as text",
                shown(cells[column]),
                line=line,
            )


def fill_ids_down(grid: Grid, column: int, source: Source) -> None:
    """Merged cells that are saved as CSV leave the id on a dialog's first row only."""
    ids = [str(cells[column]) for _, cells in grid.rows if not is_blank(cells[column])]
    if len(ids) < 2 or len(set(ids)) < len(ids) or 2 * len(ids) > len(grid.rows):
        return
    above = None
    for _, cells in grid.rows:
        above = cells[column] = above if is_blank(cells[column]) else cells[column]
    source.remarks.append(msg("Each id stands once, so the rows below it that have none are that dialog's."))


def learn_roles(grid: Grid, column: int, source: Source) -> None:
    roles = source.roles
    names = {plain(name) for name in {str(cells[column]) for _, cells in grid.rows}}
    roles.given |= {n: kind for n in names if not roles.lookup(n) and (kind := _role_within(n, roles))}
    # A "human" is the user beside a bot alone, and an operator where there is also a customer.
    if any(roles.lookup(name) == "user" for name in names - {"human"}):
        roles.given.setdefault("human", "operator")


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
