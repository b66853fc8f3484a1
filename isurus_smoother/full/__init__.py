"""The full method: one fit of track, calibration and noise levels to the whole dive."""
