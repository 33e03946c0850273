import os

import pytest

from turnproof.errors import InputError
from turnproof.inference.threads import thread_count


@pytest.fixture(autouse=True)
def _sixteen_cores(monkeypatch):
    monkeypatch.delenv("TURNPROOF_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {}, 16),
        ("0::/", {"cpu.max": "max 100000"}, 16),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "3200000 100000"}, 16),
        ("0::/pod/job", {"pod/cpu.max": "250000 100000", "pod/job/cpu.max": "max 100000"}, 3),
        ("4:cpu,cpuacct:/box", {"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2),
        ("4:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
    ],
)
def test_threads_follow_the_quota(tmp_path, membership, files, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": f"7:memory:/\n{membership}", **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert thread_count(tmp_path) == expected


def test_a_system_without_control_groups_uses_its_cores(tmp_path):
    assert thread_count(tmp_path) == 16


def test_the_user_can_choose(monkeypatch):
    monkeypatch.setenv("TURNPROOF_THREADS", "3")
    assert thread_count() == 3


@pytest.mark.parametrize("value", ["0", "-1", "many"])
def test_a_bad_choice_is_refused(monkeypatch, value):
    monkeypatch.setenv("TURNPROOF_THREADS", value)
    with pytest.raises(InputError, match="TURNPROOF_THREADS"):
        thread_count()
