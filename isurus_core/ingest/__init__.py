"""From the series of a recording to a `Log`, and from one message to one sample, by the same rules."""
