import numpy as np
import pytest
import vehicle_files as made
from recordings import write_tables
from vehicle_files import DIVE_S, LATITUDE, START_S, write_netcdf

from isurus_core.doctor.proposal import examine_or_propose
from isurus_core.errors import InputError
from isurus_core.readers import examine, read_log

pytest.importorskip("netCDF4")

SECONDS = {"units": "seconds since 1970-01-01T00:00:00Z"}


def write_og1(path, first=0, dives=3, trajectory="ada_20220614"):
    time_s = START_S + np.arange(first * DIVE_S, (first + dives) * DIVE_S, 10)
    depth_m = made.depth_at(time_s)
    flying = np.where((depth_m > 0) & (time_s % 60 == 0), 1.0, np.nan)
    fix_s = np.where((time_s - START_S) % DIVE_S < 300, time_s - time_s % 100, np.nan)  # each is on ten rows
    rows = {
        "TIME": (time_s, SECONDS),
        "TIME_GPS": (fix_s, SECONDS),
        "LATITUDE": (LATITUDE + 1 + 0 * time_s, {"standard_name": "latitude"}),
        "LATITUDE_GPS": (LATITUDE + 0 * fix_s, {"units": "degrees_north"}),
        "LONGITUDE_GPS": (made.longitude_at(fix_s), {"units": "degree_east"}),
        "HEADING": (np.radians(made.heading_deg_at(time_s)) * flying, {"units": "rad"}),
        "tilt": (made.pitch_deg_at(time_s) * flying, {"standard_name": "platform_pitch_angle", "units": "degree"}),
        "DEPTH": (depth_m, {"units": "m"}),
        "PRES": (depth_m * 1.008, {"units": "decibar"}),
        "TEMP": (12 - depth_m / 25, {"units": "degree_Celsius"}),
        "CNDC": (35 + 0 * time_s, {"units": "mS cm-1"}),
        "DOXY": (np.where(depth_m > 50, 999.0, 250.0), {"units": "micromol kg-1"}),
        "DOXY_QC": (np.where(depth_m > 50, 4, 1).astype("i1"), {}),
        "WATERCURRENTS_U": (20 + 0 * fix_s, {"units": "cm/s"}),
        "WATERCURRENTS_V": (0 * fix_s, {"units": "cm/s"}),
    }
    variables = {name: ("N_MEASUREMENTS", *each) for name, each in rows.items()}
    variables["TRAJECTORY"] = "letters", np.array(list(trajectory), "S1"), {}
    return write_netcdf(path, variables, Conventions="CF-1.10, OG-1.0")


def write_own(path):
    """An institute's own names, with each instrument on a clock of its own."""
    hours = np.arange(0, 1, 1 / 3600)
    nanoseconds = np.arange(0, 3600, 2) * 10**9
    return write_netcdf(
        path,
        {
            "t": ("t", hours, {"units": "hours since 2022-06-14 22:00:00 +02:00"}),
            "psi": ("t", 90 + np.sin(hours * 300), {"units": "degrees"}),
            "n": ("t", 1000 + np.sin(hours * 500), {"units": "rpm"}),
            "slow": ("slow", nanoseconds, {"units": "nanoseconds since 2022-06-14 20:00:00"}),
            "z": ("slow", np.full(1800, 10.0), {"units": "ft"}),
        },
    )


def test_og1_needs_no_map(tmp_path):
    log, mission = read_log(write_og1(tmp_path / "ada.nc"))
    assert (mission.platform, mission.origin.latitude, log.findings) == ("glider", LATITUDE, ())
    at_s = log.start_s + log.attitude.time_s
    assert np.degrees(log.attitude.heading_rad) == pytest.approx(made.heading_deg_at(at_s))
    assert np.degrees(log.attitude.pitch_rad) == pytest.approx(made.pitch_deg_at(at_s))
    assert log.gnss.longitude_deg == pytest.approx(
        made.longitude_at(START_S + np.add.outer([0, 1800, 3600], [0, 100, 200]).ravel()), abs=1e-9
    )
    assert log.payload.keys() == {"ctd", "doxy", "own_current"}
    assert log.payload["ctd"].conductivity_s_per_m == pytest.approx(3.5)
    assert set(log.payload["doxy"].values) == {250}
    assert log.payload["own_current"].east_mps == pytest.approx(0.2)


def test_a_folder_s_files_are_joined_but_for_the_damaged_and_another_glider_s(tmp_path):
    write_og1(tmp_path / "b.nc", 0, 2)
    write_og1(tmp_path / "a.nc", 2, 1)
    write_og1(tmp_path / "c.nc", 3, 1, "bob_20220614")
    (tmp_path / "d.nc").write_bytes(write_og1(tmp_path / "d.nc", 3, 1).read_bytes()[:5000])
    log, _ = read_log(tmp_path)
    assert {each.code for each in log.findings} == {"other_deployment", "damaged_file"}
    assert log.depth.time_s == pytest.approx(np.arange(0, 3 * DIVE_S, 10))


def test_any_variables_are_read_by_the_map(tmp_path):
    write_own(tmp_path / "dive.nc")
    mission = tmp_path / "mission.yaml"
    mission.write_text(
        "inputs:\n  attitude: {file: dive.nc, fields: {time: t, heading_deg: psi}}\n"
        "  propeller: {file: '*.nc', fields: {time: t, rpm: n}}\n"
        "  depth: {file: dive.nc, fields: {time: slow, depth: z}}\n"
    )
    log, _ = read_log(tmp_path)
    assert (log.start_s, len(log.propeller)) == (START_S, 3600)
    assert log.attitude.time_s == pytest.approx(np.arange(3600))
    assert log.depth.time_s == pytest.approx(np.arange(0, 3600, 2))
    assert log.depth.depth_m == pytest.approx(3.048)
    mission.write_text(mission.read_text().replace("time: slow", "time: t"))
    with pytest.raises(InputError, match="t along t, z along slow"):
        read_log(tmp_path)


def test_doctor_lists_the_variables_and_proposes_a_map(tmp_path):
    recording = examine_or_propose(write_own(tmp_path / "dive.nc"), None)
    assert recording.proposed["attitude"] == {"file": "dive.nc", "fields": {"time": "t", "heading_deg": "psi"}}
    assert [each["name"] for each in recording.columns] == ["t", "psi", "n", "slow", "z"]


def test_files_beside_tables_are_left_alone(dive, clean, tmp_path):
    folder = write_tables(dive, tmp_path / "log")
    write_og1(folder / "ada.nc")
    made.write_slocum(folder / "raw")
    recording = examine(folder)
    assert recording.mission.platform == "torpedo"
    assert recording.log.payload.keys() == clean.payload.keys()
    assert [each.code for each in recording.log.findings] == ["unread_file"]
