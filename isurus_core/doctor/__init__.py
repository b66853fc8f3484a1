"""Says what is wrong with a log."""
