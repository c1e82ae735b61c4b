<?xml version="1.0" encoding="UTF-8"?>
<!-- fastdds.xml without its network transport, which would reach past this machine.
     ROS adds its own for loopback. -->
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>frames_shm</transport_id>
        <type>SHM</type>
        <segment_size>33554432</segment_size>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="frames" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>frames_shm</transport_id>
        </userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
