"""The Python packages for pip, without ROS. The settings are in pyproject.toml."""

import os
import subprocess
import sys
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

COMPILES = os.environ.get("ISURUS_COMPILE") != "OFF"
LIBRARIES = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
NOT_FOR_COMPILING = "contourpy", "jinja2", "openpyxl", "plotly", "pyproj", "pyserial", "rich", "shapely"


class Build(build_py):
    def run(self) -> None:
        super().run()
        # colcon wants msg/ at the top, and the bag writer wants it inside its package.
        self.copy_tree("msg", str(Path(self.build_lib, "isurus_core", "messages", "msg")))
        if COMPILES and not self.editable_mode:
            self.compile_smoother()

    def compile_smoother(self) -> None:
        """Numba keeps its code beside the source, and passes over what is for another processor, Python or Numba."""
        for outdated in Path(self.build_lib).rglob("*.nb[ci]"):
            outdated.unlink()
        environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
        environment["PYTHONDONTWRITEBYTECODE"] = "1"
        command = [sys.executable, "-m", "isurus_tools", "compile", "--smoother"]
        if subprocess.run(command, cwd=self.build_lib, env=environment).returncode:
            self.warn("the smoother could not be compiled here, and will be at its first use")


setup(
    cmdclass={"build_py": Build},
    setup_requires=[line for line in LIBRARIES if COMPILES and not line.startswith(NOT_FOR_COMPILING)],
)
