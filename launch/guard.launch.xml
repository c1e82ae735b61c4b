<launch>
  <arg name="sources" default="[safety_node]" description="The detector nodes; start each with ground on"/>
  <arg name="params_file" default="$(find-pkg-share cpod_ros)/config/guard_node.yaml"
       description="The vehicle's size and brakes"/>
  <arg name="twist_mux" default="false" description="Start twist_mux too"/>
  <arg name="twist_mux_file" default="$(find-pkg-share cpod_ros)/config/twist_mux.yaml"/>
  <arg name="cmd_vel_out" default="cmd_vel_out" description="The topic that the base obeys"/>
  <arg name="use_sim_time" default="false"/>

  <include file="$(find-pkg-share cpod_ros)/launch/dds.launch.xml"/>

  <node pkg="cpod_ros" exec="guard_node" name="guard_node" output="screen">
    <param from="$(var params_file)"/>
    <param name="sources" value="$(var sources)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>
  <node if="$(var twist_mux)" pkg="twist_mux" exec="twist_mux" name="twist_mux" output="screen">
    <param from="$(var twist_mux_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <remap from="cmd_vel_out" to="$(var cmd_vel_out)"/>
  </node>
</launch>
