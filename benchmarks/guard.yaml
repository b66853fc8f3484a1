plaza1:
  smoothed: 0.173
  live: 0.237
  GTSAM: 0.172
  plain: 8.354
  warnings: [prior_contradicted]
goats14:
  smoothed: 0.549
  live: 0.716
  GTSAM: 0.567
  plain: 1.203
  warnings: []
real/goats15:
  smoothed: 0.618
  live: 1.391
  GTSAM: 0.571
  plain: 1.32
  warnings: [prior_contradicted]
real/charles:
  smoothed: 1.973
  live: 3.353
  GTSAM: 1.754
  plain: 7.454
  warnings: []
real/iver:
  smoothed: 1.729
  live: 6.707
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
  live: 10.219
  line: 3.042
  warnings: []
real/slocum:
  smoothed: 1040.642
  live: 1071.949
  line: 2369.808
  warnings: []
native/slocum_maria:
  smoothed: 16.879
  line: 38.26
  live: 43.25
  own: 38.65
  surfacings: 9
  inside: 8
  warnings: []
native/slocum_rosie:
  smoothed: 199.803
  line: 447.15
  live: 235.9
  own: 795.4
  surfacings: 2
  inside: 2
  warnings: []
native/seaglider_005:
  smoothed: 563.302
  line: 1477.604
  live: 1738.7
  own: 5824.2
  surfacings: 4
  inside: 4
  warnings: []
native/seaexplorer_035:
  smoothed: 118.979
  line: 221.972
  surfacings: 5
  inside: 5
  warnings: []
native/seaexplorer_046:
  smoothed: 20.922
  line: 33.421
  surfacings: 2
  inside: 2
  warnings: []
