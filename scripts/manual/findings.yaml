# What each code of a finding means, under the headings of docs/findings.md. Links count from docs/.
Files:
  bag_cut_short: A file of the bag ends too early. What survives is read.
  bag_damaged: A part of the bag cannot be read, and is skipped.
  count_mismatch: The bag holds another number of messages than its metadata or its index states.
  missing_file: A file that `metadata.yaml` lists is not there.
  unlisted_file: A file of a split bag is not in `metadata.yaml`. It is read all the same.
  bad_metadata: The bag's `metadata.yaml` cannot be read, so the bag is read without it.
  bad_messages: Some messages of a topic cannot be decoded, and are left out.
  table_cut_short: A table ends in the middle of a row, which is left out.
  empty_table: A table has no rows.
  unused_columns: A table has columns that are not used, or an optional column that is empty.
  unread_file: The folder holds files that are not read.
  unreadable_table: A table cannot be read. This can be an error.
  unreadable_cells: Some cells or rows of a table are garbled, and become gaps.
  fill_values: A value that the file declares to mean "no data" is taken as a gap.
  proposed_columns: The doctor guessed from their titles which column is what.
  damaged_file: One of a vehicle's own files is cut short or broken. Its whole rows, cycles or messages are read.
  repeated_file: The folder holds the same file twice. It counts once.
  other_deployment: The folder holds files of another vehicle or mission, or files over 14 days apart (15 minutes for ArduSub). The longest deployment is read.
  missing_cache: A Slocum's cache file is missing. Only the files that need it are lost.
  sensor_not_logged: No file of a Slocum holds its heading, or its pitch.
  thinned: The attitude, depth, propeller or velocity has over 3 million samples, so only 2 to 10 of each second's are used.
  own_calibration: The mission was calibrated on this very log, so it is used as it was before that.
Topics and mounts:
  ambiguous_topic: Several topics could give a stream, and the mission must name one. This can be an error.
  missing_topic: The bag has no messages on a topic that `inputs` names. This can be an error.
  unreadable_topic: A topic's type needs a map, or does not fit its map. This can be an error.
  topic_chosen: A topic was chosen among several, or by its name alone.
  several_types: A topic changes its type during the log. Both types are read.
  nothing_selected: An input's `where` selects no row or message. This can be an error.
  mount_from_tf: An instrument's mount is taken from tf.
  mounts_disagree: The mission and tf give different mounts. The mission's is used.
  frame_unknown: tf does not settle an instrument's mount, or its messages name no frame.
  several_frames: One topic or table carries two instruments. One of them is used, and `frame_id` or `where` chooses it.
  world_frame: A velocity is in the world's axes, by its frame or because it turns with the heading. It cannot be a DVL's, and is left out unless the input has a `frame`.
  relative_frame: A pose for `fixes` or `beacons` is not in a frame of the world, so it may be relative to the boat. It is left out unless the input has a `frame`.
What is missing:
  no_attitude: The log has no attitude. This is an error, unless there are acoustic fixes, bearings from a boat, or a glider's fixes.
  no_speed: A torpedo's log has neither a propeller's speed nor a velocity. This is an error.
  no_start: Neither the mission nor the measurements give a first position. This is an error.
  no_origin: The log has latitudes and longitudes, but the mission has places in metres and no `origin`. This is an error.
  no_depth: The log has no depth, so it is taken to be 0. For a glider this is an error.
  no_ranges: The log has no acoustic aid, so the track's error grows with time.
  no_mission: There is no mission file, so every key has its default.
  no_fix: Some rows have no place, or are marked as not valid.
  no_lock: Some of the DVL's velocities have no bottom lock.
  gap: A stream is silent for much longer than its usual step.
  pause: A glider logged nothing for over three hours. The track goes on across the pause.
Values that are not believed:
  frozen: A value repeats for at least 3 s and 10 samples although the sensor was noisy, or then leaps to catch up. A DVL's abrupt zeros count at once, and so does a fix that holds while the vehicle travels. The repeats are left out. A heading that never changes makes the dive not usable.
  spikes: Up to four samples leap from their neighbours and back, or up to 10 s of them by a leap that no vehicle can make. They are left out.
  held_values: A driver repeats a row of `fixes` or `usbl` in every value. It counts once.
  invalid_values: Some samples have no value, or one that the sea never gives, such as −999. They become gaps.
  wrong_depth: The depth does not follow the dives that the pitch or the DVL show, or is never near 0 at the GNSS fixes. The next likeliest source is used. One that `inputs` names is kept, and the dive is not usable.
  out_of_water: No acoustic instrument hears anything, and the vehicle is carried at over 1.5 m/s with its propeller still, or a sensor reads as in air. The samples of that time are marked. A vehicle on a moored deck with none of those signs is taken to be afloat.
  not_its_gnss: The GNSS gives fixes while the vehicle is under water, so it may be another craft's.
  no_echo: An echosounder reads 0, or leaps again and again to its greatest range. Those readings become gaps.
  accuracy_overstated: Places claim to be better than 3 mm, or than a quarter of their own scatter. The mission's usual accuracy is taken, or the scatter if that is more.
  ctd_pressure: The CTD's pressure disagrees with the depth by a metre or more, is absolute, or is in another unit. The depth's uncertainty covers both.
  unusable_fixes: Most fixes cannot be used, since they lie outside the dive's time, far from the origin, or under water.
  far_from_origin: Places lie over 200 km from the origin, and are left out. If most do, this is an error. A glider's GNSS may go any distance.
Time:
  zero_stamps: Stamps are zero, or never change. The time of receipt is used.
  other_clock: Stamps are steadily over 0.5 s ahead of their receipt, or over 2 s behind it (8 s for ranges, and 20 s for fixes, a USBL and beacons' places). The offset is removed, unless `edits.clocks` gives an offset of 0.
  clocks_differ: The clock of the fixes, a USBL or a boat is 6 s to 2 min, half an hour or an hour off, by the vehicle's turns or by ranges taken at a GNSS fix. A hovering vehicle needs a DVL or thrust commands for this check.
  clock_leap: A clock leaps from 1970 to the present. The earlier part is joined on, as if no time had passed.
  clock_step: A clock steps back, or a bag's recorder steps forward while the vehicle goes on from the same place. Later times are moved to the clock as it was before, and a stream that is too sparse to show the step loses the seconds that came twice. A step back shows only in the order of writing, so sorted rows hide it, and one of under 0.25 s passes for late rows. If the step lies between two files of a bag, the dive is not usable.
  clock_wraps: Times begin again, as at midnight, and are unwrapped. If the rows were sorted afterwards, this is an error until `wraps_every` decides.
  time_of_day: Seconds of the day or of the GPS week were given the dive's date. On a Sunday both readings fit, which is an error until their `unit` decides.
  stray_times: Samples lie over an hour from the rest, and are left out.
  no_overlap: A stream lies wholly outside the dive. This can be an error.
  missing_times: Some rows have no time, and are left out.
  repeated_times: Some samples repeat a time, and are left out. It is an error if the times are too coarse to use.
  unordered: Some samples were out of order, and were sorted.
  duplicates: Some samples were recorded twice, and count once.
Units, pressure and density:
  implausible_unit: The values make sense only in another unit. This can be an error.
  pressure_unit: The pressure looks like kPa, hPa, bar or psi, and is read so. If no unit fits, this is an error.
  gauge_pressure: The depth cell is taken to read zero in air.
  surface_pressure: The depth cell's reading in air was taken from the log.
  surface_unknown: Nothing shows whether the cell reads gauge or absolute pressure. The depth's uncertainty covers both.
  surface_from_ranges: The ranges settled whether the cell reads gauge or absolute pressure.
  depth_zeroed: A glider's depth cell rests over 1 m from the surface at its fixes, and is corrected by them.
  water_density: The CTD's density is used, or it disagrees with the mission's.
  density_unknown: The dive goes below 35 m, and nothing gives the water's density. The depth's uncertainty covers fresh water.
  gnss_unit: The fixes are not in decimal degrees. They are read in the spelling that puts them near the origin, or else left out.
  speed_scale: The speed is far from what the fixes show.
  ranges_too_short: The ranges are too short to reach from one beacon to another.
Frames, signs and declination:
  imu_frame: The IMU's gravity contradicts the axes in which its attitude is read.
  quaternion_order: The quaternions have their scalar in the wrong place, so the vehicle would roll over as it turns. This is an error.
  heading_mirrored: The vehicle turns the other way from its headings.
  heading_offset: The headings are over 3° off the track that rough fixes show.
  pitch_sign: The vehicle sinks when its nose is up.
  depth_sign: The depth is negative, and may be a height.
  velocity_frame: The DVL says up when the vehicle sinks.
  moving_astern: By its speed sensor, the vehicle goes astern most of the time.
  axes_exchanged: North and east, or latitude and longitude, are exchanged. This can be an error.
  declination: A declination is added to the headings.
  declination_twice: Both the compass and the mission apply the declination.
  declination_sign: The mission's declination has the wrong sign.
  declination_missing: The headings are off by just the local declination, so they are magnetic.
  declination_unknown: The mission's declination is `auto`, but the log has no place, or no date that the magnetic model covers. This is an error.
  headings_magnetic: The mission has no declination, and the fit shows that the headings need it. It is added.
  north_unsettled: The dive cannot tell whether the headings are true or magnetic, and the ellipses cover both.
Beacons, a USBL and fixes:
  unknown_beacon: The log has ranges to a beacon that the mission does not place. This can be an error.
  no_beacon: Some rows name no beacon. If none does, this is an error.
  silent_beacon: No range was recorded for a beacon of the mission.
  beacon_above_sea: The mission gives a beacon a negative depth.
  no_turnaround: A beacon has travel times but no turnaround, so that is estimated.
  no_track: The log has no places of a moving beacon. This is an error if nothing else is left to navigate by.
  track_too_short: For over 2 % of its pings, a moving beacon's place is not known to within 20 m. This can be an error too.
  not_moving: The log has places of a beacon that the mission does not mark as moving.
  bearing_mirrored: The bearings run anticlockwise.
  bearing_frame: The bearings or the boat's heading count from another direction, or the head is on the other craft.
  bearing_offset: The bearings are turned by over 15°.
  elevation_frame: The elevations have the wrong sign, count from the vertical, or are in radians.
  fixes_offset: The acoustic fixes lie over about 40 m from the nearest GNSS fix or the start.
Edits:
  window: Only the part of the log in `edits.window` is used.
  left_out: An edit leaves out a stretch of one stream.
  on_deck: An edit puts the vehicle out of the water.
  deck_under_water: The depth cell is under water during a time that an edit puts on deck.
  same_spot: An edit puts the vehicle at one spot at two times.
  spot_contradicted: The track does not bear out an edit under `same_spots`.
  position_outside: The time of a known position lies outside the dive.
  position_contradicted: A known position lies over 4 sigmas from the track without it. It is left out if there are ranges or fixes within a minute of it. Otherwise it is used, and the ellipses cover both.
  beacon_dropped: An edit drops a beacon's ranges.
  beacon_moved: An edit makes a beacon a new one from some time on.
  clock_corrected: An edit corrects a clock.
  edit_unmatched: An edit matches nothing in this dive.
  unknown_clock: An entry of `edits.clocks` names nothing in the log. This is an error.
Faults that the smoother finds:
  range_clock: The ranges are stamped 0.4 s or more off, or bear the time of the reply. Dead reckoning that lags the vehicle looks the same, so the ellipses cover both.
  range_offset: The turnaround of one beacon, or of all, is wrong.
  beacon_misplaced: A beacon is not at its stated place.
  beacon_depth: A beacon is not at its stated depth.
  beacons_exchanged: The ids of two beacons are exchanged. This is looked for among at most six beacons.
  beacon_moved: A beacon was dragged during the dive.
  beacon_drifts: A beacon drifts steadily.
  beacon_swings: The beacons swing on their moorings. A swing of under 1.5 m cannot be told from changes in the sound speed, so it only widens the ellipses.
  depth_offset: The depth cell has an offset. If the surfacings show it, the depths are corrected. Otherwise their uncertainty covers it.
  tide: The sea rises or falls over the beacons. Without a tide table, that is taken out of the soundings too.
  sound_speed_profile: The sound speed changes with depth enough to bend the rays.
  sound_speed_changes: The sound speed changes during the dive, as across a front. The live filter does not allow for it.
  reflected_path: A beacon is heard only by an echo. Echoes off the surface are used, and those off the seabed are left out.
  false_ranges: For a time, all of one beacon's ranges are wrong by the same amount. They are left out.
  dvl_turned: The DVL is turned from its stated mount. Without a propeller, that cannot be told from a compass's bias.
  noisy_velocity: The DVL or the tachometer is noisy. The noise is learnt.
  noisy_heading: The compass is noisy. The noise is learnt.
  carried: The vehicle is on a moving deck, or under tow.
  astern: The vehicle goes astern while its tachometer has no sign.
  reacquired: The position jumped, as when the vehicle is snagged or lifted, and was found anew.
  gnss_bias: The GNSS and the beacons disagree. The track follows the beacons, and the ellipses cover both. The live filter does not allow for it.
  usbl_askew: A USBL's head is turned from its stated mount.
  fixes_turned: The acoustic fixes are turned, stretched or shifted as a whole, which the GNSS or the ranges show.
  fix_latency: The acoustic fixes are stamped several seconds off. The live filter does not allow for it.
  track_clock: The places of moving beacons are stamped 0.4 s or more off. The live filter does not allow for it.
  prior_contradicted: The start, the sound speed, the speed factor, the compass, the clock for one-way times or the DVL's scale is far from what the mission says.
  ambiguous_track: The track's mirror image across a line of beacons fits the ranges too. The ellipses cover both.
The fit and its checks:
  poor_reckoning: Dead reckoning was off by over 0.12 m/s at the times listed, for whatever reason.
  poor_ranges: One beacon's ranges were off by over 1 m at the times listed.
  ranges_wander: The ranges have a slow error of over 0.3 m, which the ellipses allow for.
  check_failed: One of [the checks](method.md#the-checks) failed.
  uncertainty_widened: One of the checks made the ellipses wider.
  not_converged: The fit was still changing at its limit of iterations.
  not_determined: The dive could not calibrate the terms listed. Their uncertainty is in the ellipses.
  not_revealed: The faults listed would have left no trace in this dive. Every dive gets this finding, and it is no sign of a fault.
  beacon_rejected: Under 30 % of one beacon's ranges fit the track.
  gnss_rejected: Most GNSS fixes disagree with the track.
  fixes_rejected: Most acoustic fixes disagree with the track.
  bearings_rejected: Most bearings disagree with the track.
  gnss_under_water: GNSS fixes are left out, because the vehicle was over 2 m deep.
  gnss_implausible: GNSS fixes are left out, because they are empty or far from the dive.
  dvl_no_lock: The DVL gave no velocity at the times listed.
  same_pings: Fixes or ranges are left out, because [their pings count already](afloat.md#each-ping-counts-once).
  beacon_depth_estimated: The mission gives no depth for a beacon, so it was estimated.
  heading_from_course: The log has no attitude, so the heading is the course.
  relative_track: Nothing gives a position, so north and east count from where the dive began.
  origin_from_gnss: The mission has places but no origin, so the finished track was shifted onto the GNSS fixes.
  pitch_assumed: A glider's log has no pitch, so 22° is assumed.
  solved_in_pieces: A long deployment was solved in pieces, and the calibration shown is that of one piece.
  not_used_by_paper: The log has measurements that the paper's method ignores.
Samples and exports:
  sound_speed_measured: The sound speed's prior comes from a cast or from the vehicle's CTD.
  sound_speed_unused: A cast or the CTD was passed over, because a tenth of its samples lie outside 1400 to 1600 m/s, or it is over three sigmas from a stated `sound_speed`.
  samples_not_placed: Some samples lie outside the track or in a gap of it, and have no position.
  ctd_lag_unknown: The CTD's lag could not be found from this dive, so none was corrected.
  tide_unused: A tide table was given, but the log has no soundings.
  tide_missing: The tide table does not cover some soundings, so they have no depth.
  export_left_out: The data or the installed extras do not allow an export, or a site's `bathymetry.tif`.
  exports_thinned: The track has over 200,000 rows at over 20 Hz, so its exports hold 10 rows a second.
  og1_incomplete: The OG1 file leaves empty what the mission's `deployment` does not give.
A chart, and a site:
  chart_matched: The chart placed the dive.
  chart_unused: The chart is flat, repeats itself or is of another place. The result is that without it.
  chart_shifted: The chart lies up to 45 m off the GNSS or the beacons, so it gave only the track's shape.
  chart_outdated: The seabed has changed in places, where the chart counts for little.
  beacon_laid_again: A beacon did not stay in one place between dives. Each place is estimated by itself.
  calibration_changed: An instrument or the hull is not the same in all dives, and is calibrated apart for each group.
  not_adjusted: A dive failed with the others' help, and is delivered as it was alone.
  dive_not_mapped: A dive has no soundings, is not believed, or disagrees with the others, so it is not in the map.
  tide_not_given: There is no tide table, so the dives were levelled to their mean.
  step_like_tide: Despite a tide table, the dives differ by a level that changes within a dive.
  step_like_draft: Despite a tide table, the dives differ by a steady level.
  crossings_disagree: The crossings lie outside their uncertainty, and no one dive is to blame. The map's uncertainty is widened.
  shoal_unconfirmed: The echo rose sheer from the seabed on one pass alone. It may be fish or a wreck, so the map leaves it out and its uncertainty takes it in.
  map_option_unused: The site does not allow the `--crs`, `--cell` or `--contours` that was given, so the default was used.
Routes, plans and simulations:
  uncovered: A part of the area near a hole is further than half a spacing from any line.
  near_hole: The vehicle passes a hole more closely than it knows its own position.
  refused: A real vehicle would refuse this mission.
  beacons_proposed: The beacons' places are proposals, made without a chart.
  route_unfinished: The vehicle would not finish the route.
  battery: The battery will not last.
  failsafe: The expected uncertainty passes `failsafe.max_sigma`, where the propeller stops.
  relative_track: Nothing in the plan gives a position.
  out_of_reach: On a part of the route, no beacon is heard.
  one_beacon: On a part of the route, only one beacon is heard.
  baseline: On a part of the route, the range circles cross at under 20°.
  mirror_crossed: The route crosses a line of beacons with no other in reach, so the track may be mirrored.
  mirror_start: At the launch the beacons in reach stand in one line, and nothing gives the side of that line.
  beacon_unheard: A beacon is never in reach.
  no_spare: The plan cannot afford to lose a beacon.
  surfaces_unasked: The live filter's ellipse will grow so wide that the vehicle comes up for a fix by itself, perhaps in the middle of a line.
  chart_no_aid: No gain is expected from the chart, since the altimeter does not reach it, or its seabed is too flat, too coarsely shown or too repetitive.
  mishap: A simulated run ended badly.
  never_dived: The simulated vehicle never left the surface.
Surveying beacons in:
  not_located: A beacon has too few pings, or all are from one spot.
  weak_geometry: The boat's track does not determine a beacon's place to within 5 m.
  depth_undetermined: It does not determine a beacon's depth.
  sound_speed_undetermined: It does not determine the sound speed.
  rival_explanation: Another depth or place fits as well. The cure says what to measure to tell them apart.
  mirror_ambiguous: The boat passed on a straight line, so the beacon could lie on either side.
  mirror_by_first_guess: The same, and your first guess chose the side.
  side_by_bearings: The same, and the bearings chose the side.
  position_contradicted: The pings contradict a beacon's given place. Here and below, the result follows the pings.
  depth_contradicted: The pings contradict a given depth.
  turnaround_contradicted: The pings contradict a beacon's turnaround.
  sound_speed_contradicted: The pings contradict the sound speed.
  offset_contradicted: The pings contradict the transducer's place on the boat.
  range_offset_contradicted: The pings contradict the offset of all ranges.
  timing_contradicted: The pings and the boat's track are not on one clock.
  heave_contradicted: The pings contradict the logged heave or height.
  many_outliers: Over 35 % of a beacon's pings were rejected.
  poor_fit: The ranges scatter by over 5 m.
  turnaround_missing: A beacon's turnaround was not given, and a value was assumed.
  transducer_depth_missing: The transducer's depth was not given, and a value was assumed.
  origin_chosen: The mission has no origin, so one was chosen.
  map_passed_over: The map under `inputs.attitude` does not fit the boat's table, so the attitude is not used.
  bearings_unused: The bearings run the wrong way round, count from the wrong direction, or do not fit.
  head_turned: The bearings have a large steady error.
  compass_deviates: The bearings have an error that changes with the heading.
