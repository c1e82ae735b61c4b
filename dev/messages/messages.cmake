# Build a package's msg/ folder against the ROS wheels. Arguments: the packages that it uses.
macro(build_messages)
  find_package(ament_cmake REQUIRED)
  find_package(rosidl_default_generators REQUIRED)
  foreach(dependency ${ARGN})
    find_package(${dependency} REQUIRED)
  endforeach()

  # Python needs no C++ messages.
  list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "^[a-z_]+_cpp:")

  file(GLOB messages RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" msg/*.msg)
  rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES ${ARGN} SKIP_GROUP_MEMBERSHIP_CHECK)
  ament_package()

  # These spend their time on headers, so each is compiled as one file.
  set_target_properties(
    ${PROJECT_NAME}__rosidl_generator_py ${PROJECT_NAME}__rosidl_typesupport_fastrtps_c
    PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

  # The wheels' Python targets name include folders of the machine that built them.
  get_directory_property(imported IMPORTED_TARGETS)
  list(FILTER imported INCLUDE REGEX "__rosidl_generator_py$")
  set_target_properties(${imported} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
endmacro()
