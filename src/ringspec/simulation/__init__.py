"""Waveforms, design PSDs and injections."""
