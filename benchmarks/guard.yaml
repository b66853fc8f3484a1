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
  smoothed: 1040.657
  live: 1071.873
  line: 2369.808
  warnings: []
native/slocum_maria:
  smoothed: 16.881
  line: 38.26
  live: 43.85
  own: 38.65
  surfacings: 9
  inside: 8
  warnings: []
native/slocum_rosie:
  smoothed: 199.086
  line: 447.15
  live: 392.1
  own: 795.4
  surfacings: 2
  inside: 2
  warnings: []
native/seaglider_005:
  smoothed: 563.294
  line: 1477.604
  live: 1562.8
  own: 5824.2
  surfacings: 4
  inside: 4
  warnings: []
native/seaexplorer_035:
  smoothed: 121.593
  line: 221.972
  surfacings: 5
  inside: 5
  warnings: []
native/seaexplorer_046:
  smoothed: 20.937
  line: 33.421
  surfacings: 2
  inside: 2
  warnings: []
