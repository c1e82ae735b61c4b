<launch>
  <!-- DDS profiles for raw frames, unless others are already chosen. They apply to every process
       started after this file, so include it before the camera's driver: the publisher matters most. -->
  <let name="cpod_config" value="$(find-pkg-share cpod_ros)/config"/>
  <!-- Kilted dropped ROS_LOCALHOST_ONLY, and Humble has no discovery range. Names sort by age. -->
  <let name="cpod_by_old_variable"
       value="$(eval &quot;'kilted' > '$(env ROS_DISTRO rolling)' and '$(env ROS_LOCALHOST_ONLY 0)' == '1'&quot;)"/>
  <let name="cpod_by_range"
       value="$(eval &quot;'$(env ROS_DISTRO rolling)' > 'humble' and '$(env ROS_AUTOMATIC_DISCOVERY_RANGE SUBNET)' not in ['', 'SUBNET', 'SYSTEM_DEFAULT']&quot;)"/>
  <let name="cpod_loopback" value="$(eval &quot;'_loopback' * ($(var cpod_by_old_variable) or $(var cpod_by_range))&quot;)"/>
  <let name="cpod_profile" value="$(env FASTRTPS_DEFAULT_PROFILES_FILE $(var cpod_config)/fastdds$(var cpod_loopback).xml)"/>
  <set_env name="FASTDDS_DEFAULT_PROFILES_FILE" value="$(env FASTDDS_DEFAULT_PROFILES_FILE $(var cpod_profile))"/>
  <!-- The variable's name before Kilted. Given both, Kilted loads the file twice and logs errors. -->
  <set_env name="FASTRTPS_DEFAULT_PROFILES_FILE" value="$(env FASTDDS_DEFAULT_PROFILES_FILE)"
           if="$(eval &quot;'kilted' > '$(env ROS_DISTRO humble)'&quot;)"/>
  <set_env name="CYCLONEDDS_URI" value="$(env CYCLONEDDS_URI file://$(var cpod_config)/cyclonedds.xml)"/>
</launch>
