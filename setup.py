"""The Python packages for pip, without ROS. The settings are in pyproject.toml."""

from setuptools import setup

setup()
