# Half an hour with no beacon and no DVL, and GNSS only at its ends. The altimeter finds the way on a chart of the
# seabed, which is noisy, coarse, and on a datum of its own. Each seed draws another seabed.
origin: {latitude: 40.64, longitude: -8.79}
start: {north: 60, east: -150, sigma: 1}
mounts:
  gnss: {forward: -0.3, down: -0.1}
  echosounder: {forward: 0.3, down: 0.1}
plan:
- {north: 60, east: -110}
- {north: 60, east: 110}
- {north: 40, east: 110}
- {north: 40, east: -110}
- {north: 20, east: -110}
- {north: 20, east: 110}
- {north: 0, east: 110}
- {north: 0, east: -110}
- {north: -20, east: -110}
- {north: -20, east: 110}
- {north: -40, east: 110}
- {north: -40, east: -110}
- {north: -60, east: -110}
- {north: -60, east: 110, surface: true}
cruise_depth: 8
failsafe: {max_sigma: 400}  # so that it stays down even if the chart is taken away

simulation:
  vehicle: isurus
  truth: {speed_factor_sigma: 0.05, compass_bias_sigma_deg: 2, compass_deviation_sigma_deg: 1}
  ocean:
    seabed: {depth: 25, relief: {height: 1.5, length: 150}}
    current:
      north: -0.15
      east: 0.05
      decay_depth: 40
      tides: [{north: -0.04, east: 0.06, phase_deg: 90}, {east: 0.02, period: 2300}]
  chart: {cell: 4, noise: 0.1}
  sensors:
    echosounder: {rate: 2, max_range_down: 60, noise: 0.05, outliers: 0.02}
