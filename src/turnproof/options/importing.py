"""The options of `import`, and of an upload to the web app."""

from typing import Any

from turnproof.options import Group, Texts, option

_DATE: dict[str, Any] = {"metavar": "DATE", "examples": ["2024-03-25"]}


class Dates(Group):
    since: str | None = option(
        None,
        "Keep dialogs that began from then.",
        label="From the date",
        flags=("--since", "--from"),
        **_DATE,
    )
    until: str | None = option(
        None, "Keep dialogs that began by then.", label="To the date", flags=("--until", "--to"), **_DATE
    )
    day_first: bool | None = option(
        None,
        "How to read 01/02/2024 when the file does not show it.",
        flags=("--day-first/--month-first",),
        label="01/02/2024 means",
        choices={"null": "What the file shows", "true": "1 February", "false": "January 2"},
    )


class Choosing(Group):
    where: Texts = option(
        (),
        "Keep dialogs with such a field; also !=, <, <=, > and >=.",
        "FIELD=VALUE",
        label="Conditions, one a line, such as rating>=4",
    )
    dedupe: bool = option(False, "Drop near-duplicates.", label="Drop near-duplicates")
    sample: int | None = option(
        None, "Keep N dialogs at random.", "N", ge=1, label="Keep this many at random"
    )
    pick: int | None = option(
        None,
        "Keep N dialogs that cover the topics, tools and languages.",
        "N",
        ge=1,
        label="Keep this many, by topic",
    )
    seed: int = option(0, "The same seed gives the same dialogs.", label="Seed")
    as_is: bool = option(
        False,
        "Convert a log even if it does not look like dialogs.",
        label="Read it even if it does not look like dialogs",
    )


class Redacting(Group):
    redact: bool = option(
        False,
        "Replace personal data with stand-ins. Measured on unseen data: 100% of it in tau-bench dialogs "
        "and 95% in chats, where 91% of look-alikes stayed. Read the result.",
        label="Replace personal data",
    )
    keep: Texts = option(
        (),
        "What --redact leaves as it is, such as your hotline.",
        "TEXT",
        label="What not to replace, such as your hotline",
    )
