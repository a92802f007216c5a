"""Finding the merger and any glitches in the strain, and checking the settings against it."""
