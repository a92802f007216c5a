"""The merger model, which is the default."""
