<launch>
  <!-- safety_node as the 2D detector of one of Autoware's cameras. See docs/guides/autoware.md. -->
  <!-- The group keeps one camera's defaults from the next, where this is included for several. -->
  <group>
    <arg name="model" description="The ONNX model"/>
    <arg name="margins" description="A margins file made with that model, on this image topic"/>
    <arg name="camera" default="0" description="Autoware's number for the camera"/>
    <arg name="image" default="/sensing/camera/camera$(var camera)/image_rect_color"/>
    <arg name="camera_info" default="/sensing/camera/camera$(var camera)/camera_info"/>
    <arg name="rectified" default="" description="Whether that image is undistorted; true unless the file says"/>
    <arg name="rois" default="/perception/object_recognition/detection/rois$(var camera)"
         description="Where the fusion reads this camera's regions"/>
    <arg name="provider" default="" description="auto, cpu, cuda, tensorrt or webgpu"/>
    <arg name="use_sim_time" default=""/>
    <arg name="namespace" default="/camera$(var camera)"/>
    <arg name="params_file" default="$(find-pkg-share cpod_ros)/config/safety_node.yaml"
         description="Every parameter; an argument that you give overrides it"/>

    <!-- Without these messages the node would run and give the fusion nothing. This ends the launch. -->
    <let name="cpod_needs" value="$(find-pkg-share tier4_perception_msgs)"/>
    <!-- This ends the launch if the file is missing, where launch itself would only warn. -->
    <let name="cpod_reads" value="$(eval &quot;open(r'''$(var params_file)''').close()&quot;)"/>
    <include file="$(find-pkg-share cpod_ros)/launch/dds.launch.xml"/>

    <!-- ros_args come before the file, which therefore overrides them. -->
    <node pkg="cpod_ros" exec="safety_node" name="safety_node" namespace="$(var namespace)" output="screen"
          ros_args="-p rectified:=true">
      <param from="$(var params_file)"/>
      <param name="model" value="$(var model)"/>
      <param name="margins" value="$(var margins)"/>
      <!-- An argument that is left out goes by a name that the node ignores, so the file's value stays. -->
      <param name="$(eval &quot;'rectified' if '''$(var rectified)''' else 'not_given'&quot;)" value="$(var rectified)"/>
      <param name="$(eval &quot;'provider' if '''$(var provider)''' else 'not_given'&quot;)" value="$(var provider)"/>
      <param name="$(eval &quot;'use_sim_time' if '''$(var use_sim_time)''' else 'not_given'&quot;)" value="$(var use_sim_time)"/>
      <remap from="image" to="$(var image)"/>
      <remap from="camera_info" to="$(var camera_info)"/>
      <!-- Never ~/rois: the fusion matches by overlap, which a safety box is too large for. -->
      <remap from="~/detected_rois" to="$(var rois)"/>
    </node>
  </group>
</launch>
