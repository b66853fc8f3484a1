import contextlib
import re
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import EPOCH_S, assert_same_log, codes, make_dive, write_mission, write_tables

from isurus_core.errors import InputError, IsurusError
from isurus_core.formats.tables import table
from isurus_core.ingest.own_table import read_own_table
from isurus_core.mission import Mission
from isurus_core.readers import examine, read_log, read_table


def dated(form, zone=timezone.utc):
    return lambda text: re.sub(
        r"(?m)^178[\d.]+", lambda m: datetime.fromtimestamp(float(m[0]), zone).strftime(form), text
    )


def timed(convert):
    return lambda text: re.sub(r"(?m)^178[\d.]+", lambda match: convert(float(match[0])), text)


def in_header(change):
    return lambda text: change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]


AS_SAVED = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "aligned by spaces": lambda text: text.replace(",", "   "),
    "quoted decimal commas": lambda text: re.sub(r"-?\d+\.\d+", lambda m: f'"{m[0].replace(".", ",")}"', text),
    "thousands": lambda text: text.replace(",1000.0", ',"1,000"'),
    "decimal commas but for the time": lambda text: re.sub(r"(,-?\d+)\.", r"\1:", text).translate({44: 59, 58: 44}),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "a title": lambda text: 'Dive 7, "time" trial; depth 4 m\nExported,2026-05-28\n\n' + text,
    "empty rows": lambda text: text.replace("\n", "\n,,\n\n", 5),
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "the header again": lambda text: text + text.partition("\n")[0] + "\n",
    "a commented header": lambda text: "# " + text,
    "capitals": in_header(str.upper),
    "units in brackets": in_header(lambda header: header.replace("_deg", " (°)").replace("_", " ").title()),
    "iso": dated("%Y-%m-%dT%H:%M:%S.%fZ"),
    "iso with a zone": dated("%Y-%m-%d %H:%M:%S.%f%z", timezone(timedelta(hours=-3, minutes=-30))),
    "day first": dated("%d/%m/%Y %H:%M:%S.%f"),
    "american": dated("%m/%d/%y %I:%M:%S.%f %p"),
    "named month": dated("%d-%b-%Y %H:%M:%S.%f UTC"),
    "date and time apart": lambda text: "date," + dated("%d.%m.%Y,%H:%M:%S.%f")(text),
    "epoch milliseconds": timed(lambda time_s: str(round(time_s * 1000))),
    "epoch nanoseconds": timed(lambda time_s: f"{round(time_s * 1000)}000000"),
    "a ruled line": in_header(lambda header: header + "\n" + re.sub("[^,]", "-", header)),
    "thousands by spaces": lambda text: text.replace(",1000.0", ",1\u00a0000.0").translate({44: 59, 46: 44}),
    "a last line cut": lambda text: text + "17800",
}


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    dive = make_dive(20.0)
    return dive, read_log(write_tables(dive, tmp_path_factory.mktemp("short")))[0]


@pytest.mark.parametrize("form", AS_SAVED)
def test_tables_as_saved_give_the_clean_log(short, tmp_path, form, monkeypatch):
    monkeypatch.setattr(table, "_BATCH_ROWS", 37)
    for path in write_tables(short[0], tmp_path).glob("*.csv"):
        path.write_bytes(AS_SAVED[form](path.read_text()).encode())
    assert_same_log(read_log(tmp_path)[0], short[1])


def test_other_files_columns_and_units_through_the_map(short, tmp_path):
    dive, expected = short
    write_tables(dive.without("attitude", "depth"), tmp_path)
    attitude, depth = dive.tables["attitude"], dive.tables["depth"]
    days = attitude["time"] / 86400 + 25569
    columns = days, np.radians(90 - attitude["heading_deg"]), -attitude["pitch_deg"], attitude["roll_deg"]
    np.savetxt(tmp_path / "AHRS.txt", np.column_stack(columns), header="Day Yaw Pitch Roll")
    np.savetxt(
        tmp_path / "Depth.CSV",
        np.c_[depth["time"], -depth["depth"] / 0.3048],
        header="t,z\ns,ft",
        comments="",
        delimiter=",",
    )
    angles = {"time": {"field": "day", "unit": "spreadsheet"}, "heading_deg": {"field": "yaw", "unit": "rad"}}
    inputs = {
        "attitude": {"file": "AHRS.txt", "frame": "enu", "fields": angles},
        "depth": {"fields": {"time": "t", "depth": {"field": "z", "scale": -1}}},
    }
    write_mission(dive, tmp_path, inputs=inputs)
    assert_same_log(read_log(tmp_path)[0], expected, 1e-5)


def test_a_column_for_each_beacon_and_ids_in_another_case(short, tmp_path):
    write_tables(short[0], tmp_path)
    (tmp_path / "ranges.csv").write_text(f"time,a,b\n{EPOCH_S + 1},100,\n{EPOCH_S + 2},101,200\n")
    write_mission(
        short[0],
        tmp_path,
        inputs={
            "ranges": {
                "fields": {"range": ["a", "b"], "beacon": {"value": ["b1", "\N{FULLWIDTH LATIN CAPITAL LETTER B}2"]}}
            }
        },
    )
    ranges = read_log(tmp_path)[0].ranges
    assert (ranges.beacon.tolist(), ranges.value.tolist()) == (["B1", "B1", "B2"], [100, 101, 200])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,depth\n01/02/2026 10:00:00,1\n", "line 2.*day or month first"),
        ('time,depth\n1,"1,234"\n2,"1,236"\n', "line 2.*is the , a decimal mark"),
        ("time;depth\n1.5;1,234\n2.5;1,236\n", "line 2.*is the , a decimal mark"),
        ("time;depth\n1;1,5\n2;1.5\n", "line 3.*another decimal mark"),
        ("time,depth\n1,1,5\n", "line 2.*header's 2 cells"),
        ("time,depth\n1,1.5\n\n2,deep\n", "line 4, column depth: 'deep' is not a number"),
        ("time,depth\n12:30.5,1\n", "not a time"),
        ("time,depth (fathoms)\n1,1\n", "fathoms is not one of m, "),
        ("time,depth,Depth\n1,1,2\n", "several columns"),
        ("time,dpeth\n1,1\n", "no column depth.*its columns are time, dpeth"),
        ("1,1\n2,1\n", "no header"),
        ("depth,time\n#DIV/0!,1\n", "line 2.*is not a number"),
        ("time\n1\n", "no column depth"),
        ("", "is empty"),
        ("time,depth\n" + "".join(f"{46170 + n / 864000},1\n" for n in range(20)), "spreadsheet"),
        ("time,depth\n" + "".join(f"{46170 + n / 1440},1\n" for n in range(8)), "spreadsheet"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_an_ambiguous_or_broken_table_is_refused_by_name(short, tmp_path, text, message):
    (write_tables(short[0], tmp_path) / "depth.csv").write_text(text, encoding="latin-1")
    with pytest.raises(InputError, match=message):
        read_log(tmp_path)


def test_times_rounded_by_a_spreadsheet_are_named(dive, as_tables):
    log = as_tables(dive.with_clock(lambda time_s: time_s // 60 * 60)).log
    assert (codes(log)[0], log.findings[0].severity) == ("repeated_times", "error")


def test_a_table_past_the_limit_is_refused_unread(short, tmp_path):
    with (write_tables(short[0], tmp_path) / "depth.csv").open("ab") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(InputError, match="larger than the limit"):
        read_log(tmp_path)


def test_any_table_by_its_names_or_whole(tmp_path):
    path = tmp_path / "tide.csv"
    path.write_text("Leixões\nTime;Tide (cm);Station;Wind m/s\n2026-05-28 01:00;120,5;A;3\n2026-05-28;80;B;\n")
    tide = read_table(path, ["tide"])
    assert (np.diff(tide["time"]).tolist(), tide["tide"].tolist()) == ([3600], pytest.approx([0.8, 1.205]))
    assert set(read_table(path)) == {"time", "tide_cm", "station", "wind_m_s"}
    assert read_table(path, ["station"], text=["station"], timed=False)["station"].tolist() == ["A", "B"]


def test_no_column_of_a_series_is_lost_in_silence(tmp_path):
    path = tmp_path / "bottles.csv"
    path.write_text("time,station,oxygen\n1,Ría 2,inf\n2,站,210\n3,7,211\n", encoding="utf-8")
    series = read_table(path)
    assert series["station"].tolist() == ["Ría 2", "站", "7"]
    np.testing.assert_equal(series["oxygen"], [np.nan, 210, 211])
    path.write_text("time,oxygen\n1,about 209\n2,210\n3,211\n")
    with pytest.raises(InputError, match="line 2, column oxygen"):
        read_table(path)


def test_points_that_may_group_thousands_of_rpm_are_named(short, tmp_path):
    rows = "".join(f"{EPOCH_S + second:.0f};1.010\n" for second in range(20))
    (write_tables(short[0], tmp_path) / "propeller.csv").write_text("time;rpm\n" + rows)
    with pytest.raises(IsurusError, match=r"never passes 1\.01 rpm"):
        read_log(tmp_path)
    write_mission(short[0], tmp_path, inputs={"propeller": {"decimal": ","}})
    assert set(read_log(tmp_path)[0].propeller.rpm) == {1010}


def test_a_table_of_only_a_header_is_named(short, tmp_path):
    (write_tables(short[0], tmp_path) / "altitude.csv").write_text("time,altitude\n")
    assert "empty_table" in codes(read_log(tmp_path)[0])


def test_a_series_keeps_rows_that_share_a_time(tmp_path):
    (tmp_path / "fish.csv").write_text("time,length\n2,30\n1,20\n1,10\n1,10\n")
    assert read_own_table(tmp_path / "fish.csv", Mission())["length"].tolist() == ["20", "10", "10", "30"]


def test_a_real_cast(shared_data):
    names = ["pressure", "temperature", "conductivity"]
    cast = read_table(shared_data / "ctd" / "castaway_data.csv", names, timed=False, units={"pressure": "dbar"})
    assert [cast[name][0] for name in names] == pytest.approx([0.15, 16.446165, 4.5033875])


@given(
    st.lists(st.floats(-1e7, 1e7), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["{:.3f}", "{:,.3f}", "{:,.0f}", "{:.4e}", "{:.1f}"]),
    st.booleans(),
)
def test_numbers_in_any_locale_are_read_right(tmp_path_factory, values, separator, form, comma):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    text = f"time{separator}x\n" + "".join(f'"{n}.5"{separator}"{form.format(x)}"\n' for n, x in enumerate(values))
    path.write_text(re.sub('"[^"]*"', lambda m: m[0].translate({44: 46, 46: 44}), text) if comma else text)
    try:
        assert read_table(path, ["x"])["x"].tolist() == [float(form.format(x).replace(",", "")) for x in values]
    except InputError as error:
        assert form == "{:,.0f}" and "ambiguous" in str(error)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ["attitude", "ranges", "depth", "gnss"])
@given(st.integers(0, 200), st.integers(0, 10_000) | st.integers(0, 9), st.text(',;"\n\r\0 .-:e09#nai', max_size=6))
def test_a_spoilt_table_gives_a_sound_log_or_a_message(short, tmp_path_factory, name, at, removed, typed):
    path = write_tables(short[0], tmp_path_factory.getbasetemp() / "spoilt") / f"{name}.csv"
    text = path.read_text()
    path.write_text(text[:at] + typed + text[at + removed :])
    with contextlib.suppress(IsurusError):
        log = examine(path.parent).log
        for stream in (log.attitude, log.depth, log.propeller):
            assert (np.diff(stream.time_s) > 0).all() and np.isfinite(list(vars(stream).values())).all()
        assert not len(log.attitude) or log.attitude.time_s[-1] < 8000


def test_an_optional_column_that_is_empty_throughout_costs_no_rows(tmp_path):
    (tmp_path / "mission.yaml").write_text("platform: hovering\n")
    (tmp_path / "attitude.csv").write_text("time,heading_deg,roll_deg\n" + "".join(f"{k},{k},\n" for k in range(60)))
    (tmp_path / "thrust.csv").write_text("time,forward,starboard\n" + "".join(f"{k},0.5,\n" for k in range(60)))
    log, _ = read_log(tmp_path, None)
    assert np.degrees(log.attitude.heading_rad) == pytest.approx(np.arange(60))
    assert log.attitude.roll_rad.tolist() == log.thrust.starboard.tolist() == [0.0] * 60
    assert log.thrust.forward.tolist() == [0.5] * 60
    assert sum("in any row" in finding.message for finding in log.findings) == 2
