"""The options of `import`."""

from turnproof.options import Group, Texts, option


class Choosing(Group):
    where: Texts = option((), "Keep dialogs with such a field; also !=, <, <=, > and >=.", "FIELD=VALUE")
    sample: int | None = option(None, "Keep N dialogs at random.", "N", ge=1)
    seed: int = option(0, "The same seed gives the same dialogs.")
