"""Simulated inputs with a known truth, shared by the tests and the benchmarks."""
