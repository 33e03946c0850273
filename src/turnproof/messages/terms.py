"""The names of verdicts, outcomes and roles, as they stand inside a sentence, and shared phrases."""

from collections.abc import Collection, Sequence

from turnproof.messages import joined, msg

_TERMS = [
    *(msg("identical"), msg("same"), msg("improved"), msg("degraded"), msg("flaky"), msg("error")),
    *(msg("passed"), msg("failed"), msg("undecided"), msg("void"), msg("incomplete")),
    *(msg("regressed"), msg("unchanged"), msg("too few runs"), msg("running"), msg("cancelled")),
    *(msg("agent"), msg("simulator"), msg("arbiter"), msg("judge"), msg("still degraded")),
]
LANGUAGES = [
    *(msg("Russian"), msg("English"), msg("Spanish"), msg("Portuguese"), msg("French"), msg("German")),
    *(msg("Italian"), msg("Dutch"), msg("Polish"), msg("Turkish"), msg("Indonesian"), msg("Korean")),
    *(msg("Arabic"), msg("Greek"), msg("Hebrew"), msg("Armenian"), msg("Georgian"), msg("Thai")),
    *(msg("Chinese or Japanese"), msg("Devanagari")),
    *(msg("another language in Latin script"), msg("another language in Cyrillic script")),
]
_BY_NAME = {each.replace(" ", "_"): each for each in _TERMS}


def term(name: str) -> str:
    return _BY_NAME[name]


def turns_counted(count: int) -> str:
    return msg("{n:,} turn|{n:,} turns", count)


def some_of(names: Sequence[str], most: int = 5) -> str:
    listed = joined(", ", names[:most])
    return msg("{names} and {count} more", listed, len(names) - most) if names[most:] else listed


def dropped_note(role: str, parameters: Collection[str]) -> list[str]:
    names = joined(msg(" and "), sorted(parameters))
    note = msg("The {role} does not take {parameters}, so the run went on without.", role, names)
    return [note] if parameters else []
