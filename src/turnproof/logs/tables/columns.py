"""Which column holds what."""

from collections.abc import Mapping
from typing import Any

from turnproof.logs.source import Source
from turnproof.logs.tables.grid import Grid, is_blank
from turnproof.logs.tables.headers import EXAMPLE, HEADERS, header_name
from turnproof.logs.tables.paths import column_named
from turnproof.messages import msg
from turnproof.wire.values import Malformed, shown

_ORDER_AND_IDENTITY = ("turn_id", "timestamp", "date", "time", "message_id", "parent_id", "annotator")
_EXPECTED = (
    "reference",
    "reference answer",
    "ground truth",
    "expected",
    "expected answer",
    "expected output",
    "эталонный ответ",
)


def answers_taken(taken: str, other: str) -> str:
    return msg(
        "Answers are taken from {taken}, not {other}. For the other, add --columns {flag}",
        shown(taken),
        shown(other),
        shown(f"answer={other}"),
    )


class Columns:
    """`found` has each field's header."""

    def __init__(self, grid: Grid, given: Mapping[str, str], source: Source) -> None:
        self._grid = grid
        self._source = source
        self._sample = [row for _, row in grid.sample(source)]
        self._names = {key: header_name(key) for key in grid.header}
        self.found = {field: self._locate(column) for field, column in given.items()}
        self._choose()

    def _error(self, cause: str) -> Malformed:
        header = ", ".join(shown(name) for name in self._grid.header[:30])
        return Malformed("{cause}. The columns are {header}", cause, header, line=self._grid.header_line)

    def _locate(self, column: str) -> str:
        if (key := column_named(column, self._grid.header)) is None:
            raise self._error(msg("--columns names {column}, and there is no such column", shown(column)))
        return key

    def values(self, key: str) -> list[Any]:
        """Of the first rows."""
        return [row[key] for row in self._sample if not is_blank(row.get(key))]

    def _role_share(self, key: str) -> float:
        values = self.values(key)
        return sum(self._source.roles.lookup(value) is not None for value in values) / max(len(values), 1)

    def _candidates(self, field: str, *, usual_only: bool = False) -> list[str]:
        free = [(i, name) for i, name in self._names.items() if i not in self.found.values()]
        usual, fallback = HEADERS[field]
        if field == "parent_id":  # where half of the messages or more have none, it only marks replies
            return [i for i, name in free if name in usual and 2 * len(self.values(i)) > len(self._sample)]
        exact = [i for i, name in free if name == header_name(field)]
        candidates = exact or [i for i, name in free if name in usual]
        if field == "role":  # "Author" may hold people's names, and "Type" the roles
            shares = {i: self._role_share(i) for i, name in free if name in usual or name in fallback}
            return [max(shares, key=shares.__getitem__)] if any(shares.values()) else candidates[:1]
        if candidates or usual_only:
            return candidates
        by_likelihood = ([i for i, name in free if name == wanted] for wanted in fallback)
        return next(filter(None, by_likelihood), [])

    def _find(self, field: str, *, usual_only: bool = False) -> bool:
        if field not in self.found and (candidates := self._candidates(field, usual_only=usual_only)):
            if len(candidates) > 1 and field not in ("timestamp", "message_id", "annotator"):
                one, other = candidates[:2]
                flag = shown(f"{field}={one}")
                raise self._error(
                    msg(
                        "{one} and {other} could both be the {field}. Add --columns {flag}",
                        shown(one),
                        shown(other),
                        field,
                        flag,
                    )
                )
            self.found[field] = candidates[0]
        return field in self.found

    def _choose(self) -> None:
        is_given_in_pairs = "question" in self.found or "answer" in self.found
        if not is_given_in_pairs and self._has_a_message_a_row():
            self._find("dialog_id")
            self._check_dialog_id()
        else:
            self._choose_pairs()
        for field in _ORDER_AND_IDENTITY:
            self._find(field)
        self._check_texts()

    def _check_texts(self) -> None:
        key = self.found.get("question") or self.found["content"]
        with self._source.counting_apart():
            has_text = self.values(key) or any(not is_blank(row.get(key)) for _, row in self._grid.rows())
        if self._sample and not has_text:
            raise self._error(msg("the column {column} should hold the texts, and is empty", shown(key)))

    def _has_a_message_a_row(self) -> bool:
        if "role" not in self.found and self._candidates("answer", usual_only=True):
            roles = self._candidates("role")
            if not roles or not self._role_share(roles[0]) or self._candidates("question", usual_only=True):
                return False
        return self._find("role") and self._find("content")

    def _check_dialog_id(self) -> None:
        ids = self.values(self.found["dialog_id"]) if "dialog_id" in self.found else []
        is_row_number = len(ids) > 1 and len(set(map(str, ids))) == len(ids)
        if "dialog_id" not in self.found or (
            is_row_number and self._names[self.found["dialog_id"]] in ("id", "ид")
        ):
            raise self._error(
                msg("no column says which dialog a row belongs to. Name it with --columns dialog_id=COLUMN")
            )

    def _choose_pairs(self) -> None:
        is_guessed = "answer" not in self.found
        has_answer = self._find("answer")
        has_answer |= self._find("operator", usual_only=has_answer)
        if has_answer and not self._find("question", usual_only=True) and self._find("content"):
            self.found["question"] = self.found.pop("content")
        if not (has_answer and self._find("question")):
            raise self._error(
                msg(
                    "cannot tell which columns hold the messages. Name them by header or letter with "
                    "--columns {example}, or with --columns dialog_id=A,question=B,answer=C",
                    EXAMPLE,
                )
            )
        self._find("dialog_id")
        unused = (
            key for key, name in self._names.items() if name in _EXPECTED and key not in self.found.values()
        )
        if is_guessed and "answer" in self.found and (other := next(unused, None)):
            self._source.remarks.append(answers_taken(self.found["answer"], other))
        if (roles := self._candidates("role")) and self._role_share(roles[0]):
            self.found.setdefault("role", roles[0])
