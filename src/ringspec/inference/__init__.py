"""From spectra to a test of gravity. Nothing here reads strain."""
