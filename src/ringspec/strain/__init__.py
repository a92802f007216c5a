"""Strain: readers, downloads, conditioning and PSD estimation. A new format goes in readers.py."""
