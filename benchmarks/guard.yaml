plaza1:
  smoothed: 0.175
  live: 0.237
  plain: 8.354
  GTSAM: 0.172
  warnings: [prior_contradicted]
goats14:
  smoothed: 0.537
  live: 0.789
  plain: 1.203
  GTSAM: 0.567
  warnings: [beacon_swings]
real/goats15:
  smoothed: 0.853
  live: 1.813
  plain: 1.32
  GTSAM: 0.571
  warnings: [beacon_swings, prior_contradicted]
real/charles:
  smoothed: 1.964
  live: 3.379
  plain: 7.454
  GTSAM: 1.754
  warnings: []
real/iver:
  smoothed: 3.435
  live: 6.809
  line: 16.822
  plain: 4.648
  GTSAM: 2.159
  warnings: []
real/snapir:
  smoothed: 3.032
  live: 3.099
  plain: 3.317
  GTSAM: 3.229
  warnings: [north_unsettled]
real/bluerov:
  smoothed: 3.889
  live: 14.451
  line: 3.042
  warnings: []
real/slocum:
  smoothed: 729.985
  live: 816.656
  line: 2369.808
  warnings: []
