<launch>
  <arg name="bag" description="A ROS 1 or ROS 2 bag"/>
  <arg name="rate" default="1.0" description="1 is the recorded pace"/>
  <arg name="use_sim_time" default="true"/>

  <!-- Takes model, margins, image and the other arguments of that file. -->
  <include file="$(find-pkg-share cpod_ros)/launch/camera.launch.xml"/>

  <!-- Unlike ros2 bag play, this waits until the node listens, so no frame is lost at the start. -->
  <node pkg="cpod_ros" exec="cpod" args="play $(var bag) --clock --rate $(var rate) --wait 600" output="screen"/>
</launch>
