"""Makes the ROS 2 wheels in this venv fit to build against, and writes the source of the tf2_msgs that they lack."""

import re
import sys
import sysconfig
from pathlib import Path

import numpy as np
from rosbags.typesys import Stores, get_typestore

PACKAGE_XML = """<package format="3">
  <name>tf2_msgs</name>
  <version>0.0.0</version>
  <description>TFMessage alone, for the ROS 2 wheels</description>
  <maintainer email="isurus@example.invalid">The Isurus project</maintainer>
  <license>BSD</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
"""
CMAKE_LISTS = """cmake_minimum_required(VERSION 3.16)
project(tf2_msgs)
find_package(ament_cmake REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
rosidl_generate_interfaces(tf2_msgs msg/TFMessage.msg DEPENDENCIES geometry_msgs)
ament_package()
"""


def point_cmake_at_this_python() -> None:
    """The wheels name the include folders of the machine that built them."""
    for path in Path(sys.prefix).glob("share/*/cmake/*.cmake"):
        text = path.read_text()
        fixed = re.sub(r"/opt/python/[^;\"]*/numpy/_?core/include", np.get_include(), text)
        fixed = re.sub(r"/opt/python/[^;\"]*/include/python[\d.]+", sysconfig.get_path("include"), fixed)
        if fixed != text:
            path.write_text(fixed)


def write_tf2_msgs(folder: Path) -> None:
    definition, _ = get_typestore(Stores.ROS2_JAZZY).generate_msgdef("tf2_msgs/msg/TFMessage", ros_version=2)
    (folder / "msg").mkdir(parents=True, exist_ok=True)
    (folder / "msg" / "TFMessage.msg").write_text(definition.partition("===")[0])
    (folder / "package.xml").write_text(PACKAGE_XML)
    (folder / "CMakeLists.txt").write_text(CMAKE_LISTS)


if __name__ == "__main__":
    point_cmake_at_this_python()
    write_tf2_msgs(Path(sys.argv[1]))
