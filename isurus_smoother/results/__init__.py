"""A smoothed dive, the files that every result has, and the judgements made of it."""
