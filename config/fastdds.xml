<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS for raw frames. Its default shared-memory segment is smaller than one frame,
     so best-effort frames are lost. It matters most in the publisher: the camera's driver.
     Where ROS is confined to loopback, use fastdds_loopback.xml. -->
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>frames_shm</transport_id>
        <type>SHM</type>
        <segment_size>33554432</segment_size>
      </transport_descriptor>
      <transport_descriptor>
        <transport_id>frames_udp</transport_id>
        <type>UDPv4</type>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="frames" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>frames_shm</transport_id>
          <transport_id>frames_udp</transport_id>
        </userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
