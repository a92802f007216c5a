"""A Kerr fit: the 220 mode, and added modes at the frequencies that it implies."""
