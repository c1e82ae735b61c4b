<?xml version="1.0" encoding="UTF-8"?>
<!-- Cyclone DDS for raw frames: buffers that hold several. Linux caps them, so also run
     sudo sysctl -w net.core.rmem_max=33554432
     It names no interface or peer, so ROS's loopback settings still apply. -->
<CycloneDDS xmlns="https://cdds.io/config">
  <Domain Id="any">
    <General>
      <MaxMessageSize>65500B</MaxMessageSize>
      <FragmentSize>62000B</FragmentSize>
    </General>
    <Internal>
      <SocketReceiveBufferSize max="32MiB"/>
      <Watermarks>
        <WhcHigh>16MiB</WhcHigh>
        <WhcHighInit>16MiB</WhcHighInit>
      </Watermarks>
    </Internal>
  </Domain>
</CycloneDDS>
