<launch>
  <arg name="bag" description="A ROS 1 or ROS 2 bag"/>
  <arg name="model" description="The ONNX model"/>
  <arg name="margins" description="A margins file made with that model"/>
  <arg name="rate" default="1.0" description="1 is the recorded pace"/>

  <include file="$(find-pkg-share cpod_ros)/launch/dds.launch.xml"/>

  <group>
    <!-- It comes before the parameter file and the argument of this name, which override it. -->
    <set_parameter name="use_sim_time" value="true"/>
    <!-- image and the other arguments of that file pass through. -->
    <include file="$(find-pkg-share cpod_ros)/launch/camera.launch.xml">
      <arg name="model" value="$(var model)"/>
      <arg name="margins" value="$(var margins)"/>
    </include>
  </group>

  <!-- Unlike ros2 bag play, this waits until the node listens, so no frame is lost at the start. -->
  <node pkg="cpod_ros" exec="cpod" args="play $(var bag) --clock --rate $(var rate) --wait 600" output="screen"/>
</launch>
