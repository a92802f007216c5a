"""Other codes' posterior samples. A new file format goes in formats.py."""
