import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

WITHOUT_ROS = """
import sys
sys.modules["rclpy"] = sys.modules["isurus"] = None
import isurus_core
from isurus_core.messages.definitions import own_definitions
print(isurus_core.__file__, len(own_definitions()))
sys.argv[1:] = ["simulate", "demo", "--show"]
from isurus_tools.cli import main
main()
"""


def test_the_wheel_holds_every_file_and_works_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "build", "install", "runs"))
    wanted = {path.relative_to(source).as_posix() for path in source.glob("isurus_*/**/*") if path.is_file()}
    build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, source]
    subprocess.run(build, check=True, env=os.environ | {"ISURUS_COMPILE": "OFF"})  # benchmarks.speed tries it with
    with zipfile.ZipFile(next(tmp_path.glob("isurus-*.whl"))) as wheel:
        assert wanted <= set(wheel.namelist())
        wheel.extractall(tmp_path / "site")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    run = subprocess.run(
        [sys.executable, "-c", WITHOUT_ROS], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith(f"{tmp_path}/site/isurus_core/__init__.py {len(list(ROOT.glob('msg/*.msg')))}\n")
    assert "beacons:" in run.stdout
