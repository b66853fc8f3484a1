"""The manual's reference follows from the declarations, and whatever points to the manual finds it."""

import importlib
import re
import sys
from pathlib import Path

import pytest
import yaml
from markdown.extensions.toc import slugify

from isurus_core import __version__
from isurus_core.mission import Mission, parse_mission
from isurus_sim.schema.simulation import Simulation

ROOT = Path(__file__).parents[1]
PAGES = {path.stem: path.read_text(encoding="utf-8") for path in sorted((ROOT / "docs").glob("*.md"))}


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return importlib.import_module("reference")


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if "<!-- generated" in page])
def test_the_tables_are_those_of_the_declarations(script, name):
    if "generated: launch_arguments" in PAGES[name]:
        pytest.importorskip("ament_index_python")
    emptied = script.BLOCK.sub(r"\1\3", PAGES[name])
    assert emptied != PAGES[name] == script.up_to_date(emptied), "run scripts/reference.py"


@pytest.mark.parametrize(("name", "model"), [("mission", Mission), ("scenario", Simulation)])
def test_every_key_is_asked_for_by_its_page(name, model):
    asked = " ".join(re.findall(r"generated: \w+_keys (.*) -->", PAGES[name])).replace(".", "").split()
    assert sorted(asked) == sorted(model.model_fields)


def test_a_key_has_its_default_its_limits_and_its_comment_or_is_refused(script, tmp_path, monkeypatch):
    (tmp_path / "winch.py").write_text(
        "from pydantic import BaseModel, Field\n"
        "class Winch(BaseModel):\n"
        "    #: How fast\n"
        "    speed: float = Field(0.5, gt=0, le=2)  #: it pays out.\n"
        "    brake: bool = True  # a remark for developers\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(script.keys, "Mission", importlib.import_module("winch").Winch)
    assert script.keys.of_mission("speed").endswith("| `speed` | 0.5 | over 0 to 2 | How fast it pays out. |")
    with pytest.raises(sys.modules["manual"].UndescribedError, match=r"Winch\.brake"):
        script.keys.of_mission("brake")


def test_a_finding_without_words_is_refused(script, tmp_path, monkeypatch):
    words = script.findings.DESCRIPTIONS.read_text(encoding="utf-8")
    # One code of each kind: written in place, a constant, a fault's cause, and computed.
    lacking = "bag_damaged", "fixes_rejected", "range_clock", "wrong_depth"
    monkeypatch.setattr(script.findings, "DESCRIPTIONS", tmp_path / "findings.yaml")
    script.findings.DESCRIPTIONS.write_text(re.sub(rf"(?m)^  ({'|'.join(lacking)}): .*", "", words), encoding="utf-8")
    with pytest.raises(sys.modules["manual"].UndescribedError, match=", ".join(lacking)):
        script.findings.sections()


@pytest.mark.parametrize("name", ["mission", "your-vehicle", "logs", "afloat", "hardware"])
def test_the_examples_are_missions(name):
    examples = re.findall(r"(?s)```yaml\n(.*?)```", PAGES[name])
    assert examples
    for example in examples:
        assert parse_mission(example).model_fields_set == set(yaml.safe_load(example))


def test_what_points_to_the_manual_from_outside_finds_it():
    """`mkdocs build` checks the links within it."""
    sources = [*ROOT.glob("*.md"), *ROOT.glob("isurus_*/**/*.py"), ROOT / "CMakeLists.txt", ROOT / "package.xml"]
    text = "\n".join(path.read_text(encoding="utf-8") for path in sources)
    pointers = re.findall(r"docs/([\w-]+)\.md(?:#([\w-]+))?", text)
    assert len(pointers) > 30
    for name, anchor in pointers:
        anchors = [slugify(title, "-") for title in re.findall(r"(?m)^#+ (.*)", PAGES[name])]
        assert anchor in ["", *anchors], name


def test_the_version_is_the_same_wherever_it_is_stated():
    assert f"<version>{__version__}</version>" in (ROOT / "package.xml").read_text()
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == __version__
    assert f"\n## {__version__}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
