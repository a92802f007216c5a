"""The signal models. Each fits an observation, and returns a likelihood of f and τ."""
