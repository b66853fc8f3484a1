"""What every part shares: the mission file, frames, logs, bags and tables."""

__version__ = "0.2.0"
