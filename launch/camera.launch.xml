<launch>
  <include file="$(find-pkg-share cpod_ros)/launch/dds.launch.xml"/>

  <!-- The group keeps these defaults from the next file that is included. -->
  <group>
    <arg name="model" description="The ONNX model"/>
    <arg name="margins" description="A margins file made with that model"/>
    <arg name="image" default="/camera/image_raw" description="The camera's topic, raw or compressed"/>
    <arg name="camera_info" default="/camera/camera_info" description="Needed for distances only"/>
    <arg name="depth" default="depth" description="A depth image, for margins that were calibrated with one"/>
    <arg name="odom" default="odom" description="Moves that image to each frame's moment"/>
    <arg name="transport" default="" description="auto, raw or compressed"/>
    <arg name="provider" default="" description="auto, cpu, cuda, tensorrt or webgpu"/>
    <arg name="alpha" default="" description="Which risk of the file; 0 is its first"/>
    <arg name="use_sim_time" default=""/>
    <arg name="namespace" default="/"/>
    <arg name="params_file" default="$(find-pkg-share cpod_ros)/config/safety_node.yaml"
         description="Every parameter; an argument that you give overrides it"/>

    <!-- This ends the launch if the file is missing, where launch itself would only warn. -->
    <let name="cpod_reads" value="$(eval &quot;open(r'''$(var params_file)''').close()&quot;)"/>

    <node pkg="cpod_ros" exec="safety_node" name="safety_node" namespace="$(var namespace)" output="screen">
      <param from="$(var params_file)"/>
      <param name="model" value="$(var model)"/>
      <param name="margins" value="$(var margins)"/>
      <!-- An argument that is left out goes by a name that the node ignores, so the file's value stays. -->
      <param name="$(eval &quot;'transport' if '''$(var transport)''' else 'not_given'&quot;)" value="$(var transport)"/>
      <param name="$(eval &quot;'provider' if '''$(var provider)''' else 'not_given'&quot;)" value="$(var provider)"/>
      <param name="$(eval &quot;'alpha' if '''$(var alpha)''' else 'not_given'&quot;)" value="$(var alpha)"/>
      <param name="$(eval &quot;'use_sim_time' if '''$(var use_sim_time)''' else 'not_given'&quot;)" value="$(var use_sim_time)"/>
      <remap from="image" to="$(var image)"/>
      <remap from="camera_info" to="$(var camera_info)"/>
      <remap from="depth" to="$(var depth)"/>
      <remap from="odom" to="$(var odom)"/>
    </node>
  </group>
</launch>
