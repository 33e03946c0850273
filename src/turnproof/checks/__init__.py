"""What an agent is held to, in replays and simulations alike: exact checks, rules and verified quotes."""
