"""`infer`: the posterior of a theory's coupling."""
