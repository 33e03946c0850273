"""The lines of the table that the benchmarks print."""

from dataclasses import dataclass

HEADER = "| Job | Turnproof | Beside | Result | Target | Met |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Row:
    job: str
    ours: str
    beside: str = ""
    result: str = ""
    target: str = ""
    #: None when there is no target.
    met: bool | None = None

    def __str__(self):
        met = {True: "yes", False: "NO", None: ""}[self.met]
        return f"| {self.job} | {self.ours} | {self.beside} | {self.result} | {self.target} | {met} |"


def duration(timing):
    return f"{timing.seconds:.2f} s ({timing.cpu_seconds:.2f} s CPU)"


def faster(job, ours, peer, theirs, *, times=None):
    """A row for two Timings, where ours should be `times` as fast."""
    ratio = theirs.seconds / ours.seconds
    target = (f"at least {times:g}", ratio >= times) if times else ()
    return Row(job, duration(ours), f"{peer}: {duration(theirs)}", f"{ratio:.1f} times as fast", *target)


def close_to(job, ours, floor, theirs, *, at_most=None):
    """A row for two Timings, where the other is a floor that ours should stay near."""
    ratio = ours.seconds / theirs.seconds
    target = (f"at most {at_most:g}", ratio <= at_most) if at_most else ()
    return Row(job, duration(ours), f"{floor}: {duration(theirs)}", f"{ratio:.2f} of its time", *target)
