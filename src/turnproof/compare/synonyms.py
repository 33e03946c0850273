"""Synonyms for METEOR. The tables are built by scripts/build_synonyms.py; NOTICE gives their licences."""

import gzip
import re
from functools import cache
from pathlib import Path

DATA = Path(__file__).with_name("synonym_data")
RUSSIAN_WORD = re.compile(r"[а-яё][а-яё-]{0,40}")


def synonyms(stem: str) -> list[str]:
    """Both the word asked for and its synonyms are in the form that `meteor.stem` gives."""
    return _table("ru" if RUSSIAN_WORD.fullmatch(stem) else "en").get(stem, "").split()


@cache
def _table(language: str) -> dict[str, str]:
    lines = gzip.decompress((DATA / f"{language}.tsv.gz").read_bytes()).decode().splitlines()
    return dict(line.split("\t") for line in lines)
