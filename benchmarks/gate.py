"""How often the gate fails a run against a baseline. Run: python -m benchmarks.gate"""

from tests.support.gate_simulation import AGENTS, NEVER_ASKED, shares_of_conclusions

RUNS = 1000

print("Regression / incomplete\n")
print("| The new agent | `--confirm 2` | `--confirm 0` | `compare` |\n|---|---|---|---|")
for name, release in AGENTS.items():
    cells = (shares_of_conclusions(release, RUNS, confirm, seed=1) for confirm in (2, 0, NEVER_ASKED))
    print(f"| {name} |", *(f"{c['regression']:.1%} / {c['incomplete']:.1%} |" for c in cells), flush=True)
