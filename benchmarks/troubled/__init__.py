"""Dives whose troubles are random processes, and so are on no list that the estimator could have learnt."""
