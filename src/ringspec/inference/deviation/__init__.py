"""`deviation`: the fractional deviations of f and τ from Kerr."""
