plaza1:
  smoothed: 0.173
  live: 0.239
  GTSAM: 0.172
  plain: 8.354
  warnings: [prior_contradicted]
goats14:
  smoothed: 0.549
  live: 0.843
  GTSAM: 0.567
  plain: 1.203
  warnings: []
real/goats15:
  smoothed: 0.619
  live: 2.142
  GTSAM: 0.571
  plain: 1.32
  warnings: [prior_contradicted]
real/charles:
  smoothed: 1.964
  live: 3.352
  GTSAM: 1.754
  plain: 7.454
  warnings: []
real/iver:
  smoothed: 2.069
  live: 6.722
  GTSAM: 2.159
  plain: 4.648
  line: 16.822
  warnings: []
real/snapir:
  smoothed: 3.032
  live: 3.192
  GTSAM: 3.229
  plain: 3.317
  warnings: [north_unsettled]
real/bluerov:
  smoothed: 3.103
  live: 10.233
  line: 3.042
  warnings: []
real/slocum:
  smoothed: 729.985
  live: 816.861
  line: 2369.808
  warnings: []
