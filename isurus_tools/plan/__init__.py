"""The error to expect along a planned mission, worked out without flying it."""
