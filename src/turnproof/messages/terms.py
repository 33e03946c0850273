"""The names of verdicts, outcomes and roles, as they stand inside a sentence."""

from turnproof.messages import msg

_TERMS = [
    *(msg("identical"), msg("same"), msg("improved"), msg("degraded"), msg("flaky"), msg("error")),
    *(msg("passed"), msg("failed"), msg("undecided"), msg("void"), msg("incomplete")),
    *(msg("regressed"), msg("unchanged"), msg("too few runs"), msg("running"), msg("cancelled")),
    *(msg("agent"), msg("simulator"), msg("arbiter")),
]
_BY_NAME = {each.replace(" ", "_"): each for each in _TERMS}


def term(name: str) -> str:
    return _BY_NAME[name]


def turns_counted(count: int) -> str:
    return msg("{n:,} turn|{n:,} turns", count)
