"""Who plays the customer: a script, a recorded dialog or a model."""
