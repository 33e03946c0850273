import random
import subprocess
import sys

import pytest

from turnproof.inference import cache

TEXTS = [f"text {number}" for number in range(300)]


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TURNPROOF_SCORE_CACHE", str(tmp_path / "cache"))


def computed(texts, signature="model", enabled=True):
    """Score the texts, check the scores, and return those texts that the cache did not have."""
    asked = []

    def compute(missing):
        asked.extend(missing)
        return [text.encode() * 100 for text in missing]

    assert cache.cached(signature, texts, compute, enabled=enabled) == [text.encode() * 100 for text in texts]
    return asked


def start_scoring(first, prelude=""):
    script = f"""{prelude}
from turnproof.inference.cache import cached
for start in range({first}, {first} + 200, 10):
    texts = [f"text {{number}}" for number in range(start, start + 10)]
    values = [text.encode() * 100 for text in texts]
    assert cached("model", texts, lambda missing: [t.encode() * 100 for t in missing], enabled=True) == values
"""
    return subprocess.Popen([sys.executable, "-c", script])


def test_each_text_is_computed_once_for_each_signature():
    assert computed(["a", "b", "a"]) == ["a", "b"]
    assert computed(["b", "c"]) == ["c"]
    assert computed(["b"], "another model") == ["b"]


def test_a_disabled_cache_is_neither_read_nor_written():
    computed(["a"])
    assert computed(["a", "b"], enabled=False) == ["a", "b"]
    assert computed(["a", "b"]) == ["b"]


def test_the_oldest_scores_make_room(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 3 * 2**20)
    texts = [f"text {number}" for number in range(12_000)]
    computed(texts)
    assert cache.cache_file().stat().st_size < 1.5 * cache.MAX_BYTES
    assert computed([texts[0], texts[-1]]) == [texts[0]]


def test_processes_share_the_cache():
    processes = [start_scoring(first) for first in (0, 50, 100)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert computed(TEXTS) == []


@pytest.mark.parametrize("seed", range(30))
def test_a_damaged_file_gives_right_scores(seed):
    computed(TEXTS)
    chance = random.Random(seed)
    data = bytearray(cache.cache_file().read_bytes())
    schema = data.index(b"CREATE TABLE")
    for _ in range(20):
        data[chance.randrange(*[(len(data),), (100,), (schema, schema + 70)][seed % 3])] = chance.randrange(
            256
        )
    cache.cache_file().write_bytes(data)
    assert set(computed(TEXTS)) <= set(TEXTS)


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: b"junk" * 1000])
def test_a_ruined_file_is_begun_afresh(damage):
    computed(TEXTS)
    cache.cache_file().write_bytes(damage(cache.cache_file().read_bytes()))
    assert computed(TEXTS) == TEXTS
    assert computed(TEXTS) == []


def test_a_full_disk_keeps_the_old_scores():
    computed(TEXTS[:5])
    limit = cache.cache_file().stat().st_size
    prelude = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))"
    assert start_scoring(100, prelude).wait() == 0
    assert computed([*TEXTS[:5], TEXTS[-1]]) == [TEXTS[-1]]


def test_a_folder_that_cannot_be_made_only_costs_time():
    cache.cache_file().parent.write_text("a file in the way")
    assert computed(["a"]) == computed(["a"]) == ["a"]
