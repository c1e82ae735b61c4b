<launch>
  <arg name="model" description="The ONNX model"/>
  <arg name="margins" description="A margins file made with that model"/>
  <arg name="image" default="/camera/image_raw" description="The camera's topic, raw or compressed"/>
  <arg name="camera_info" default="/camera/camera_info" description="Needed for distances only"/>
  <arg name="transport" default="auto" description="auto, raw or compressed"/>
  <arg name="provider" default="auto" description="auto, cpu, cuda, tensorrt or webgpu"/>
  <arg name="alpha" default="0.0" description="Which risk of the file; 0 is its first"/>
  <arg name="use_sim_time" default="false"/>
  <arg name="namespace" default="/"/>
  <arg name="params_file" default="$(find-pkg-share cpod_ros)/config/safety_node.yaml"
       description="Every other parameter; the arguments above override it"/>

  <include file="$(find-pkg-share cpod_ros)/launch/dds.launch.xml"/>

  <node pkg="cpod_ros" exec="safety_node" name="safety_node" namespace="$(var namespace)" output="screen">
    <param from="$(var params_file)"/>
    <param name="model" value="$(var model)"/>
    <param name="margins" value="$(var margins)"/>
    <param name="transport" value="$(var transport)"/>
    <param name="provider" value="$(var provider)"/>
    <param name="alpha" value="$(var alpha)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <remap from="image" to="$(var image)"/>
    <remap from="camera_info" to="$(var camera_info)"/>
  </node>
</launch>
