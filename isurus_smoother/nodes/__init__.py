"""The node that shows a smoothed recording."""
