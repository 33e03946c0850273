"""The options of `import`."""

from turnproof.options import Group, Texts, option


class Choosing(Group):
    where: Texts = option((), "Keep dialogs with such a field; also !=, <, <=, > and >=.", "FIELD=VALUE")
    dedupe: bool = option(False, "Drop near-duplicates.")
    sample: int | None = option(None, "Keep N dialogs at random.", "N", ge=1)
    pick: int | None = option(None, "Keep N dialogs that cover the topics, tools and languages.", "N", ge=1)
    seed: int = option(0, "The same seed gives the same dialogs.")
    as_is: bool = option(False, "Convert a log even if it does not look like dialogs.")


class Redacting(Group):
    redact: bool = option(
        False,
        "Replace personal data with stand-ins. Measured on unseen data: 100% of it in tau-bench dialogs "
        "and 95% in chats, where 91% of look-alikes stayed. Read the result.",
    )
    keep: Texts = option((), "What --redact leaves as it is, such as your hotline.", "TEXT")
