cmake_minimum_required(VERSION 3.16)
project(isurus)

find_package(action_msgs REQUIRED)
find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB messages RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME}
  ${messages} "${CMAKE_CURRENT_SOURCE_DIR}/msg:srv/SetPosition.srv" "${CMAKE_CURRENT_SOURCE_DIR}/msg:action/Go.action"
  DEPENDENCIES action_msgs geometry_msgs std_msgs)

# CMake will not export a path inside the source, which NumPy's headers are when the venv lies in the checkout.
get_target_property(includes ${PROJECT_NAME}__rosidl_generator_py INTERFACE_INCLUDE_DIRECTORIES)
if(includes)
  list(TRANSFORM includes REPLACE "^(/.*)$" "$<BUILD_INTERFACE:\\1>")
  set_target_properties(${PROJECT_NAME}__rosidl_generator_py PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${includes}")
endif()

foreach(package isurus_core isurus_nav isurus_sim isurus_smoother isurus_tools)
  ament_python_install_package(${package})
endforeach()
install(DIRECTORY msg DESTINATION "${PYTHON_INSTALL_DIR}/isurus_core/messages")

# An executable that calls a module's main(), under the Python that built it and so has the libraries.
function(install_main name module destination)
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/mains/${name}" "#!${Python3_EXECUTABLE}\nfrom ${module} import main\n\nif __name__ == \"__main__\":\n    main()\n")
  file(COPY "${CMAKE_CURRENT_BINARY_DIR}/mains/${name}" DESTINATION "${CMAKE_CURRENT_BINARY_DIR}/bin"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/bin/${name}" DESTINATION "${destination}")
endfunction()

# colcon sees one package. These entries in the ament index let `ros2 run` and `ros2 launch` see three more.
function(install_ros_package package)
  cmake_parse_arguments(ARG "" "" "NODES;LAUNCH" ${ARGN})
  ament_index_register_package(PACKAGE_NAME ${package})
  foreach(node ${ARG_NODES})
    install_main(${node} ${package}.nodes.${node} lib/${package})
  endforeach()
  foreach(name ${ARG_LAUNCH})
    install(FILES launch/${name}.launch.py DESTINATION share/${package}/launch)
  endforeach()
endfunction()

install_main(isurus isurus_tools.cli bin)
install_main(graph isurus_tools.graph.answer lib/isurus)
install_ros_package(isurus_sim NODES dynamics sensors view LAUNCH survey hil)
install_ros_package(isurus_nav NODES navigation autopilot logger driver watchdog LAUNCH hil)
install_ros_package(isurus_smoother NODES smoother LAUNCH smooth)
install(DIRECTORY launch DESTINATION share/${PROJECT_NAME})

# Last, so that it compiles the installed code. Then no launch and no dive waits for the compiler.
install(CODE "
  if(NOT \"\$ENV{ISURUS_COMPILE}\" STREQUAL OFF)
    execute_process(
      COMMAND \"${CMAKE_COMMAND}\" -E env \"PYTHONPATH=${CMAKE_INSTALL_PREFIX}/${PYTHON_INSTALL_DIR}:\$ENV{PYTHONPATH}\"
        \"${Python3_EXECUTABLE}\" -m isurus_tools compile
      WORKING_DIRECTORY \"${CMAKE_CURRENT_BINARY_DIR}\" RESULT_VARIABLE status)
    if(status)
      message(FATAL_ERROR \"${Python3_EXECUTABLE} cannot run Isurus. Build with the venv's Python: see docs/install.md.\")
    endif()
  endif()")

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test TIMEOUT 3600 WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
