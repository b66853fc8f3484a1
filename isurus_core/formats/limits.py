"""The most that the readers take, each well above what a 20 h dive brings."""

MAX_DURATION_S = 7 * 86400.0
MAX_PAUSE_S = 86400.0  # across a longer one, the estimators' variances outgrow their digits
# A glider stays out for months, and may lie afloat or send nothing for days.
MAX_DEPLOYED_S = 550 * 86400.0
MAX_DEPLOYED_PAUSE_S = 14 * 86400.0
MAX_SAMPLES = 20_000_000  # of one stream: 20 h at 270 Hz
MAX_USED_SAMPLES = 3_000_000  # of a steady stream, beyond which it is thinned: the estimator takes 600 bytes for each
MAX_TABLE_BYTES = 2**30
MAX_RECORD_BYTES = 2**30  # one message or chunk of a bag, unpacked
