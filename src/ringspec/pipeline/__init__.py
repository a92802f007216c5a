"""From an analysis to an event (`prepare`), and from an event to a spectrum (`scan`)."""
