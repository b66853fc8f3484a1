"""The time and memory of whole commands, each on an input that is generated for it."""
