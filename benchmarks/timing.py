"""Timing whole processes from the outside, start-up and exit included. Linux only."""

import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
TURNPROOF = Path(sys.executable).with_name("turnproof")

_SAMPLE_EVERY = 0.05


class BenchmarkError(Exception):
    """A contestant did not do the job, so its time means nothing."""


def require(condition, problem):
    if not condition:
        raise BenchmarkError(problem)


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    #: Peak resident memory of the process and its descendants together.
    megabytes: float
    #: The same for the first process alone, which in Turnproof holds no model.
    own_megabytes: float
    exit_code: int
    output: str


def timed(command, *, cwd=ROOT, env=None, codes=(0,), kill_when=None):
    """Run `command`, with `env` added to the environment. It is killed once `kill_when()` is true."""
    # Without cached bytecode every start would pay for compiling.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **(env or {})}
    command = [str(part) for part in command]
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        together, alone = _watch(process, kill_when)
        seconds = time.perf_counter() - started
        _, status, usage = os.wait4(process.pid, 0)
        code = process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    killed = kill_when and code == -signal.SIGKILL
    require(code in codes or killed, f"{' '.join(command)} exited with {code}:\n{text[-3000:]}")
    return Timing(seconds, usage.ru_utime + usage.ru_stime, together, alone, code, text)


def side_by_side(jobs, runs=3):
    """The median run of each named job, a function that returns a Timing.

    The jobs take turns, so that a slow spell of the machine falls on all of them.
    """
    rounds = [{name: job() for name, job in jobs.items()} for _ in range(runs)]
    return {
        name: sorted((timings[name] for timings in rounds), key=lambda timing: timing.seconds)[runs // 2]
        for name in jobs
    }


def _watch(process, kill_when):
    """Wait for the end. The peak that wait4 gives starts from the parent's, and does not add children up."""
    together = alone = 0
    ended = os.pidfd_open(process.pid)
    try:
        while not select.select([ended], [], [], _SAMPLE_EVERY)[0]:
            peaks = list(_peaks(process.pid)) or [0]
            together, alone = max(together, sum(peaks)), max(alone, peaks[0])
            if kill_when and kill_when():
                os.kill(process.pid, signal.SIGKILL)
    finally:
        os.close(ended)
    return together, alone


def _peaks(pid):
    """The high-water mark in MB of a process, then of each living descendant."""
    for status in _of_family(pid, "status"):
        if "VmHWM:" in status:
            yield int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def cpu_seconds_of(pid):
    """What a running process and its descendants have used so far."""
    ticks = (int(n) for stat in _of_family(pid, "stat") for n in stat.rpartition(")")[2].split()[11:15])
    return sum(ticks) / os.sysconf("SC_CLK_TCK")


def _of_family(pid, file):
    with suppress(OSError):
        yield Path(f"/proc/{pid}/{file}").read_text()
        for thread in Path(f"/proc/{pid}/task").iterdir():
            for child in (thread / "children").read_text().split():
                yield from _of_family(child, file)
