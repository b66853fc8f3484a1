"""From a stretch that is selected in the report to a result with that edit."""

import json

import numpy as np
import pandas as pd
import pytest
from browser import LAPTOP, PHONE, opened, pixel_of
from results_helpers import START_S, isurus, write_tables

SECONDS = np.arange(0.0, 120.5, 0.5)
ECHOES = {"time": SECONDS, "altitude": 20 + np.sin(SECONDS / 5)}


@pytest.mark.parametrize(("start_s", "screen"), [(START_S, LAPTOP), (5000.0, PHONE)], ids=["dated", "on a phone"])
def test_the_edits_of_a_selected_stretch_work_as_they_are_pasted(tmp_path, start_s, screen):
    log, out = write_tables(tmp_path / "log", start_s=start_s, altitude=ECHOES), tmp_path / "out"
    assert isurus("smooth", log, "--method", "paper", "--out", out) == 0
    lines = {}
    with opened(out / "report.html", screen) as page:
        the_map = page.locator(".map .plot").first
        click = page.touchscreen.tap if screen is PHONE else page.mouse.click
        click(*pixel_of(the_map, 0, 70))
        assert not page.locator(".edit").is_visible()
        if screen is PHONE:
            page.get_by_text("Select from here").tap()
        else:
            page.keyboard.down("Shift")
        page.wait_for_timeout(400)  # or it would be a double click
        click(*pixel_of(the_map, 0, 40))
        page.keyboard.up("Shift")
        for label in page.locator(".edit option").all_text_contents():
            page.locator(".edit select").select_option(label=label)
            lines[label] = page.locator(".edit code").inner_text()
        assert page.locator("#picked").bounding_box()["width"] <= screen["viewport"]["width"]

    def smoothed_with(*labels):
        mission = tmp_path / "edited.yaml"
        mission.write_text((log / "mission.yaml").read_text() + "".join(f"{lines[label]}\n" for label in labels))
        assert isurus("smooth", log, "--mission", mission, "--method", "paper", "--out", out, "--replace") == 0
        return json.loads((out / "summary.json").read_text())

    chosen = "Leave out the soundings", "Leave out the propeller", "Leave out beacon A"
    summary = smoothed_with(*chosen, "It was at the same spot at both ends")
    sounded_s = pd.read_csv(out / "samples" / "soundings.csv").time.to_numpy() - start_s
    gap = np.diff(sounded_s).argmax()
    assert sounded_s[gap : gap + 2] == pytest.approx([40, 70], abs=1.5)
    counts = {stream: reasons["dropped_by_edit"] for stream, reasons in summary["dropped"].items()}
    assert counts == pytest.approx({"altitude": 60, "propeller": 60, "ranges": 8}, abs=3)
    (spot,) = [each["spans_s"] for each in summary["findings"] if each["code"] == "same_spot"]
    assert np.ravel(spot) == pytest.approx([40, 40, 70, 70], abs=1)

    summary = smoothed_with("Use only this stretch")
    assert (summary["start_time"] - start_s, summary["duration"]) == pytest.approx((40, 30), abs=1.5)
    assert smoothed_with("It was on deck")["dropped"]["ranges"]["on_deck"] == pytest.approx(15, abs=1)
