"""Help with writing a suite: new simulations, coverage and advice on goals."""
