<launch>
  <!-- safety_node as the 2D detector of one of Autoware's cameras. See docs/guides/autoware.md. -->
  <!-- The group keeps one camera's defaults from the next, where this is included for several. -->
  <group>
    <arg name="model" description="The ONNX model"/>
    <arg name="margins" description="A margins file made with that model, on this image topic"/>
    <arg name="camera" default="0" description="Autoware's number for the camera"/>
    <arg name="image" default="/sensing/camera/camera$(var camera)/image_rect_color"/>
    <arg name="camera_info" default="/sensing/camera/camera$(var camera)/camera_info"/>
    <arg name="rectified" default="true" description="Whether that image is undistorted"/>
    <arg name="rois" default="/perception/object_recognition/detection/rois$(var camera)"
         description="Where the fusion reads this camera's regions"/>
    <arg name="provider" default="auto" description="auto, cpu, cuda, tensorrt or webgpu"/>
    <arg name="use_sim_time" default="false"/>
    <arg name="namespace" default="/camera$(var camera)"/>
    <arg name="params_file" default="$(find-pkg-share cpod_ros)/config/safety_node.yaml"
         description="Every other parameter; the arguments above override it"/>

    <!-- Without these messages the node would run and give the fusion nothing. This ends the launch. -->
    <let name="cpod_needs" value="$(find-pkg-share tier4_perception_msgs)"/>
    <include file="$(find-pkg-share cpod_ros)/launch/dds.launch.xml"/>

    <node pkg="cpod_ros" exec="safety_node" name="safety_node" namespace="$(var namespace)" output="screen">
      <param from="$(var params_file)"/>
      <param name="model" value="$(var model)"/>
      <param name="margins" value="$(var margins)"/>
      <param name="rectified" value="$(var rectified)"/>
      <param name="provider" value="$(var provider)"/>
      <param name="use_sim_time" value="$(var use_sim_time)"/>
      <remap from="image" to="$(var image)"/>
      <remap from="camera_info" to="$(var camera_info)"/>
      <!-- Never ~/rois: the fusion matches by overlap, which a safety box is too large for. -->
      <remap from="~/detected_rois" to="$(var rois)"/>
    </node>
  </group>
</launch>
