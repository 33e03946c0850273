"""What a tool does to the world. A write taken for a read could hide a fault, so doubt means a write."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import cast, get_args

from turnproof.dialog import Effect, Tool
from turnproof.errors import InputError


def _any_of(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns.split()))


# Russian names come in both alphabets, so they are matched in the Latin one.
_LATIN = str.maketrans(
    dict(zip("абвгдеёзийклмнопрстуфхцыэ", "abvgdeeziiklmnoprstufhcye", strict=True))
    | {"ж": "zh", "ч": "ch", "ш": "sh", "щ": "sch", "ю": "yu", "я": "ya", "ь": "", "ъ": ""}
)
_THINKS = _any_of("think thinking thought reflect scratchpad (po|ob)?dumat razmyshl.* rassuzhd.*")
_CALCULATES = _any_of("calc calculate calculator compute poschitat rasschitat vychislit kalkulya?tor")
#: These mean a lookup after a service's name too: `web_search`, `crm_get_user`.
_FINDS = _any_of("get search lookup find fetch retrieve poluchit na[iyj]ti poisk iskat")
#: These only at the start: not in `mark_read` or `share_list`.
_SHOWS = _any_of("list read show view describe count uznat pokazat (pro|po)smotret prochitat spisok")
#: These only with a fact as their object: not in `check_in` or `check_bag`.
_CHECKS = _any_of("check query look proverit proverka")
_FACTS = _any_of(
    """status(es|a)? details? info information history polic(y|ies) rules? options availability balan(ce|sa?)
    prices? fees? costs? stock inventory eligibility weather nalichi[ey]a? ostat(ok|k.) cen[auy] stoimosti?
    istori.* uslovi.* pravil.* informa(c|ts)i.* detali"""
)
_JOINS = _any_of("and or then n if i ili zatem potom")
_ACTS = _any_of(
    """add apply approve assign book buy cancel change charge claim clear close confirm create delete disable
    edit enable exchange execute generate increment insert lock mark merge modify move new notify pay pin pop
    post purchase put refund register remove renew replace reserve reset return run sale save schedule sell
    send set share start stop store submit subscribe sync transfer unlock update upgrade upload upsert write
    (otmen|sozda|udal|izmen|zamen|obnov|oform|oplat|otprav|dobav|sohran|zapis|vozvrat|vernu|spisa|perev).*
    (za)?(bronirova|blokirova).* podtverd.* zakryt zakazat kupit nov(y.|ui?yu|oe)"""
)
_NAMESPACE = re.compile(r"^mcp__.+?__|^.*[./:]")


def _words(name: str) -> list[str]:
    name = _NAMESPACE.sub("", name)
    spaced = re.sub(r"(?<=[a-zа-яё\d])(?=[A-ZА-ЯЁ])|(?<=[A-ZА-ЯЁ])(?=[A-ZА-ЯЁ][a-zа-яё])", " ", name)
    return re.findall(r"[^\W\d_]+", spaced.lower().translate(_LATIN).replace("look_up", "lookup"))


@lru_cache(maxsize=1024)
def effect_by_name(name: str) -> Effect:
    words = _words(name)
    if not words or any(map(_JOINS.fullmatch, words)):
        return "write"
    verb, *rest = words
    # The action is only the subject in `get_refund_status` and «получить_статус_отмены».
    names_a_fact = bool(rest) and bool(_FACTS.fullmatch(rest[-1 if name.isascii() else 0]))
    if _ACTS.fullmatch(verb) or (any(map(_ACTS.fullmatch, rest)) and not names_a_fact):
        return "write"
    if _THINKS.fullmatch(verb) or _CALCULATES.fullmatch(verb):
        return "none"
    if _CHECKS.fullmatch(verb):
        return "read" if any(map(_FACTS.fullmatch, rest)) and not {"in", "out"} & {*rest[:1]} else "write"
    return "read" if _SHOWS.fullmatch(verb) or any(map(_FINDS.fullmatch, words[:2])) else "write"


def is_thought(name: str) -> bool:
    """Such a tool only gives the model room to write, so its result holds nothing."""
    return any(map(_THINKS.fullmatch, _words(name)[:1]))


def read_effect(option: str) -> tuple[str, Effect]:
    """One value of --tool-effect."""
    pattern, _, effect = (part.strip() for part in option.rpartition("="))
    if not pattern or effect not in get_args(Effect):
        raise InputError("Write a tool's effect as NAME=read, NAME=write or NAME=none, not {text!r}.", option)
    return pattern, cast(Effect, effect)


def declared_effect(name: str, tools: Sequence[Tool], options: Sequence[str]) -> Effect | None:
    """By the last option that fits the name, or else by the tool's definition."""
    given = (effect for pattern, effect in map(read_effect, reversed(options)) if fnmatchcase(name, pattern))
    return next(given, None) or next((tool.effect for tool in tools if tool.name == name), None)
