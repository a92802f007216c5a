"""Densities, mixtures, adaptive grids and samplers."""
