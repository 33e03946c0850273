"""How often the gate calls a regression against a baseline. Run: python -m benchmarks.gate"""

from tests.support.gate_simulation import AGENTS, share_of_regressions

RUNS = 2000

print(f"{'Agent':45}{'--confirm 2':>12}{'--confirm 0':>12}")
for agent in AGENTS:
    shares = (share_of_regressions(agent, RUNS, confirm, seed=1) for confirm in (2, 0))
    print(f"{agent:45}", *(f"{share:12.1%}" for share in shares), sep="")
