"""Accuracy and time of both methods beside GTSAM and FilterPy."""
