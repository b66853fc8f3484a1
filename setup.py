"""The Python packages for pip, without ROS. The settings are in pyproject.toml."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithMessages(build_py):
    """colcon wants msg/ at the top, and the bag writer wants it inside its package."""

    def run(self) -> None:
        super().run()
        self.copy_tree("msg", str(Path(self.build_lib, "isurus_core", "messages", "msg")))


setup(cmdclass={"build_py": BuildWithMessages})
