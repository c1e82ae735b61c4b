<?xml version="1.0"?>
<package format="3">
  <name>tf2_msgs</name>
  <version>1.0.0</version>
  <description>The field lists of the tf2_msgs types that cpod_ros uses, for machines without ROS</description>
  <maintainer email="maintainers@cpod-ros.example">cpod_ros maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
