"""An event's HTML report."""
