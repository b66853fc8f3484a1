import gzip
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import vehicle_files as made
from vehicle_files import DIVE_S, LATITUDE, START_S

from isurus_core.errors import InputError
from isurus_core.readers import examine, read_log

pytest.importorskip("dbdreader")
pytest.importorskip("netCDF4")

NATIVE = Path(__file__).parents[2] / "../shared/data/native"
WRITERS = [made.write_slocum, made.write_seaexplorer, made.write_seaglider]


def warnings(log):
    return {each.code: each.message for each in log.findings if each.severity != "info"}


def clock_s(log, name):
    return log.start_s + log.stream(name).time_s


def assert_same(log, other):
    assert log.payload.keys() == other.payload.keys()
    for name in ("attitude", "depth", "gnss", *log.payload):
        np.testing.assert_equal(vars(log.stream(name)), vars(other.stream(name)))


@pytest.mark.parametrize("write", WRITERS)
def test_a_folder_gives_the_dive_without_a_mission(write, tmp_path):
    before = {path: path.stat().st_mtime_ns for path in write(tmp_path).rglob("*")}
    log, mission = read_log(tmp_path)
    assert before == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    assert (mission.platform, mission.origin.latitude) == ("glider", LATITUDE)
    assert {each.code for each in log.findings} <= {"declination"}
    assert not log.dropped
    at_s = clock_s(log, "attitude")
    assert np.degrees(log.attitude.heading_rad) == pytest.approx(made.heading_deg_at(at_s), abs=0.01)
    assert np.degrees(log.attitude.pitch_rad) == pytest.approx(made.pitch_deg_at(at_s), abs=0.01)
    assert log.depth.depth_m == pytest.approx(made.depth_at(clock_s(log, "depth")), abs=0.06)
    # Stale, void, held, reckoned and early-stamped places are all further off than the last digit.
    assert log.gnss.longitude_deg == pytest.approx(made.longitude_at(clock_s(log, "gnss")), abs=1e-5)
    assert len(log.gnss) == {made.write_slocum: 78, made.write_seaexplorer: 24, made.write_seaglider: 6}[write]
    ctd = log.payload["ctd"]
    assert ctd.conductivity_s_per_m == pytest.approx(3.5)
    assert ctd.pressure_dbar == pytest.approx(1.008 * made.depth_at(clock_s(log, "ctd")), abs=0.05)


def test_a_slocum_s_own_reckoning_and_science_come_along(tmp_path):
    log, mission = read_log(made.write_slocum(tmp_path))
    assert mission.declination_deg == pytest.approx(15.8, abs=0.1)
    assert log.payload.keys() == {"ctd", "own_track", "own_current", "sci_flntu_chlor_units"}
    chlorophyll = log.payload["sci_flntu_chlor_units"]
    assert (chlorophyll.unit, set(chlorophyll.values)) == ("ug/l", {1.5})
    assert log.payload["own_track"].longitude_deg == pytest.approx(made.longitude_at(clock_s(log, "own_track")))
    current = log.payload["own_current"]  # toward magnetic north
    assert np.degrees(np.arctan2(current.east_mps, current.north_mps)) == pytest.approx([15.8] * 3, abs=0.1)


def test_a_slocum_s_files_are_the_same_in_every_form(tmp_path):
    plain, _ = read_log(made.write_slocum(tmp_path / "plain"))
    folder = made.write_slocum(tmp_path / "other/binary", order="<")
    for number, file in enumerate(sorted(folder.glob("*.?bd"), reverse=True)):
        suffix = {"s": "DCD", "t": "ecd"}[file.suffix[1]]
        (folder / f"{number:08}.{suffix}").write_bytes(made.compressed(file.read_bytes()))
        file.unlink()
    caches = Path(shutil.move(folder / "cache", folder.parent))
    (caches / "0b0b0b0b.cac").unlink()
    (caches / "0b0b0b0b.ccc").write_bytes(made.compressed(made.sensor_list(made.SCIENCE)))
    names = sorted(folder.parent.rglob("*"))
    assert_same(read_log(folder)[0], plain)
    assert names == sorted(folder.parent.rglob("*"))


def test_a_missing_cache_is_named_unless_another_file_holds_its_list(tmp_path):
    whole, _ = read_log(made.write_slocum(tmp_path))
    (tmp_path / "cache/0b0b0b0b.cac").write_bytes(made.sensor_list(made.SCIENCE)[:60])
    log, _ = read_log(tmp_path)
    assert "0b0b0b0b.cac" in warnings(log)["missing_cache"]
    assert len(log.depth) == len(whole.depth)
    last = made.slocum_bytes("ada-2022-164-0-2", made.SCIENCE, made.science_cycles(2), "0b0b0b0b", factored=False)
    (tmp_path / "ada-2022-164-0-2.tbd").write_bytes(last)
    assert_same(read_log(tmp_path)[0], whole)
    shutil.rmtree(tmp_path / "cache")
    with pytest.raises(InputError, match=r"0a0a0a0a\.cac is missing"):
        read_log(tmp_path)


@pytest.mark.parametrize(
    ("harm", "least", "most"),
    [
        (lambda data: data[:-500], 20, 40),
        (lambda data: data[:2000] + data[2100:], 3, 9),
        (lambda data: data[:100], 180, 180),
        (lambda data: b"", 180, 180),
        (lambda data: made.compressed(data)[:-20], 1, 40),
    ],
)
def test_a_damaged_slocum_file_loses_only_its_broken_cycles(harm, least, most, tmp_path):
    file = made.write_slocum(tmp_path) / "ada-2022-164-0-2.sbd"
    file.write_bytes(harm(file.read_bytes()))
    log, _ = read_log(tmp_path)
    assert file.name in warnings(log)["damaged_file"]
    assert least <= 540 - len(log.depth) <= most
    assert log.depth.depth_m == pytest.approx(made.depth_at(clock_s(log, "depth")), abs=0.01)


@pytest.mark.parametrize("write", WRITERS)
def test_copies_count_once_and_another_vehicle_is_left_out(write, tmp_path):
    alone, _ = read_log(write(tmp_path))
    (tmp_path / "again").mkdir()
    shutil.copy(next(path for path in tmp_path.iterdir() if path.is_file()), tmp_path / "again")
    other = {made.write_slocum: {"glider": "bob"}, made.write_seaexplorer: {"mission": 13, "cell_m": 0.3}}.get(
        write, {"glider": 6}
    )
    log, _ = read_log(write(tmp_path, dives=1, **other))
    assert_same(log, alone)
    assert warnings(log).keys() == {"other_deployment"}
    assert "repeated_file" in {each.code for each in log.findings}


def test_a_pause_of_days_cuts_nothing_off_but_one_of_months_ends_the_deployment(tmp_path):
    made.write_slocum(tmp_path)
    made.write_slocum(tmp_path, dives=1, start_s=START_S + 9 * 86400)
    made.write_slocum(tmp_path, dives=1, start_s=START_S + 90 * 86400)
    log, _ = read_log(tmp_path)
    assert warnings(log).keys() == {"other_deployment"}
    assert "ada-2022-254-0-0.sbd" in warnings(log)["other_deployment"]
    assert (len(log.gnss), len(log.depth)) == (4 * 26, 4 * 180)
    assert "pause" in {each.code for each in log.findings}


def test_one_file_brings_its_twin_and_a_mission_adds_to_it(tmp_path):
    made.write_slocum(tmp_path)
    (tmp_path / "mission.yaml").write_text(
        "declination_deg: 3\ninputs.depth.fields.depth.offset: 0.5\n"
        "edits: {clocks: {all: {offset: 7}}, window: {end: 1000}}"
    )
    log, mission = read_log(tmp_path / "ada-2022-164-0-1.sbd")
    assert (mission.platform, mission.declination_deg, log.depth.depth_m.min()) == ("glider", 3, 0.5)
    chlorophyll_s = clock_s(log, "sci_flntu_chlor_units") - START_S - DIVE_S
    assert (chlorophyll_s[0], chlorophyll_s[-1]) == (313 + 7, 993 + 7)


def test_a_seaexplorer_s_reckoned_places_are_no_fixes(tmp_path):
    log, mission = read_log(made.write_seaexplorer(tmp_path, reckons=True, declination=0))
    assert mission.declination_deg == pytest.approx(15.8, abs=0.1)  # the glider added none
    assert (len(log.gnss), len(log.payload["own_track"])) == (24, 3 * 77)
    assert set(log.payload["flbbcd_chl_scaled"].values) == {0.5}
    assert read_log(made.write_seaexplorer(tmp_path))[1].declination_deg == 0


def test_a_depth_cell_that_is_metres_off_is_corrected_by_the_surfacings(tmp_path):
    log, _ = read_log(made.write_seaexplorer(tmp_path, cell_m=6.0))
    assert not warnings(log)
    assert log.depth.depth_m == pytest.approx(made.depth_at(clock_s(log, "depth")), abs=0.2)


def test_a_seaexplorer_s_files_may_be_gzipped_raw_or_cut(tmp_path):
    plain, _ = read_log(made.write_seaexplorer(tmp_path))
    for file in list(tmp_path.iterdir()):
        data = file.read_bytes()
        (tmp_path / (file.name.replace("pld1.sub", "pld1.raw") + ".gz")).write_bytes(gzip.compress(data))
        if "pld1" in file.name:  # the values that were sent ashore are held ones, at other times
            file.write_bytes(data.replace(b".250;", b".300;").replace(b".750;", b".700;"))
        else:
            file.unlink()
    assert_same(read_log(tmp_path)[0], plain)
    file = tmp_path / "sea035.12.gli.sub.11.gz"
    lines = gzip.decompress(file.read_bytes()).splitlines()
    lines[30] = lines[30].replace(b";1.50;", b";1.\xff0;")
    file.write_bytes(gzip.compress(b"\n".join(lines))[:-60])
    log, _ = read_log(tmp_path)
    assert file.name in warnings(log)["damaged_file"]
    assert 2 <= len(plain.depth) - len(log.depth) < 20


def test_a_seaexplorer_s_files_may_come_from_a_spreadsheet(tmp_path):
    plain, _ = read_log(made.write_seaexplorer(tmp_path))
    for file in tmp_path.iterdir():
        file.write_bytes(file.read_text().replace(".", ",").replace("\n", "\r\n").encode("utf-8-sig"))
    assert_same(read_log(tmp_path)[0], plain)


def test_a_seaglider_s_variation_track_current_and_instruments(tmp_path):
    log, mission = read_log(made.write_seaglider(tmp_path))
    assert mission.declination_deg == -8.8
    assert log.payload.keys() == {"ctd", "own_track", "own_current", "aa4831_o2"}
    assert clock_s(log, "aa4831_o2")[0] == START_S + 306
    assert list(log.payload["own_current"].east_mps) == [-0.2] * 3
    east_m = mission.plane.to_local(LATITUDE, [log.gnss.longitude_deg[1], log.payload["own_track"].longitude_deg[99]])[
        1
    ]
    assert np.diff(east_m) == pytest.approx(400, abs=0.1)


def test_a_seaglider_s_file_that_is_cut_short_gives_no_zeros(tmp_path):
    file = made.write_seaglider(tmp_path) / "p0050003.nc"
    file.write_bytes(file.read_bytes()[:-6000])
    log, _ = read_log(tmp_path)
    assert file.name in warnings(log)["damaged_file"]
    assert log.depth.depth_m == pytest.approx(made.depth_at(clock_s(log, "depth")))
    assert len(log.depth) >= 200


@pytest.mark.parametrize(
    ("write", "module", "extra"),
    [(made.write_slocum, "dbdreader", "slocum"), (made.write_seaglider, "netCDF4", "netcdf")],
)
def test_a_missing_extra_gives_the_line_that_installs_it(write, module, extra, tmp_path, monkeypatch):
    write(tmp_path)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"pip install 'isurus\[{extra}\]'"):
        read_log(tmp_path)


def test_the_files_of_two_makes_are_not_mixed(tmp_path):
    with pytest.raises(InputError, match=r"several vehicles.*SeaExplorer.*Slocum"):
        read_log(made.write_seaexplorer(made.write_slocum(tmp_path)))


def test_a_glider_may_go_far_with_headings_minutes_apart(tmp_path):
    time_s = START_S + np.arange(0, 20 * 86400, 100.0)
    afloat = made.depth_at(time_s) == 0
    tables = {
        "attitude": {"time": time_s[~afloat][::4], "heading_deg": made.heading_deg_at(time_s[~afloat][::4])},
        "depth": {"time": time_s, "depth": made.depth_at(time_s)},
        # Each is stamped 150 s late, when the glider may be 20 m down.
        "gnss": {"time": time_s[afloat] + 150, "latitude": LATITUDE + 0 * time_s[afloat]},
    }
    tables["gnss"]["longitude"] = made.longitude_at(time_s[afloat])
    for name, columns in tables.items():
        np.savetxt(
            tmp_path / f"{name}.csv",
            np.transpose([*columns.values()]),
            "%.7f",
            ",",
            header=",".join(columns),
            comments="",
        )
    (tmp_path / "mission.yaml").write_text("platform: glider\norigin: {latitude: 48.65, longitude: -123.5}")
    log, _ = read_log(tmp_path)
    assert not warnings(log)
    assert not log.dropped
    assert len(log.gnss) == afloat.sum()


def test_a_glider_without_headings_is_read_and_its_window_holds(tmp_path):
    flight = {name: each for name, each in made.FLIGHT.items() if name != "m_heading"}
    data = made.slocum_bytes("ada-2022-164-0-0", flight, made.flight_cycles(0), "0c0c0c0c", factored=False)
    (tmp_path / "00000000.SBD").write_bytes(data)
    (tmp_path / "mission.yaml").write_text("edits.window.end: 600")
    log, _ = read_log(tmp_path)
    assert warnings(log).keys() == {"sensor_not_logged", "no_attitude"}
    assert (len(log.gnss), log.depth.time_s[-1]) == (26, 600)


@pytest.mark.skipif(not NATIVE.is_dir(), reason="other people's recordings")
def test_real_folders_give_no_warning():
    for folder in NATIVE.glob("s*"):
        log = examine(folder).log
        assert not warnings(log), folder
        assert not log.dropped, folder
