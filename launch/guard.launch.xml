<launch>
  <include file="$(find-pkg-share cpod_ros)/launch/dds.launch.xml"/>

  <!-- The group keeps these defaults from the next file that is included. -->
  <group>
    <arg name="params_file" description="A copy of config/guard_node.yaml, with the vehicle filled in"/>
    <arg name="sources" default="" description="The detector nodes; start each with ground on"/>
    <arg name="twist_mux" default="false" description="Start twist_mux too"/>
    <arg name="twist_mux_file" default="$(find-pkg-share cpod_ros)/config/twist_mux.yaml"/>
    <arg name="cmd_vel_out" default="cmd_vel_out" description="The topic that the base obeys"/>
    <arg name="use_sim_time" default=""/>

    <!-- These end the launch if a file is missing, where launch itself would only warn. -->
    <let name="cpod_reads" value="$(eval &quot;open(r'''$(var params_file)''').close()&quot;)"/>
    <let name="cpod_reads" value="$(eval &quot;open(r'''$(var twist_mux_file)''').close()&quot;)"/>

    <!-- With a namespace, even an empty one, launch addresses the arguments to this node alone. -->
    <node pkg="cpod_ros" exec="guard_node" name="guard_node" namespace="" output="screen">
      <param from="$(var params_file)"/>
      <!-- An argument that is left out goes by a name that the node ignores, so the file's value stays. -->
      <param name="$(eval &quot;'sources' if '''$(var sources)''' else 'not_given'&quot;)" value="$(var sources)"/>
      <param name="$(eval &quot;'use_sim_time' if '''$(var use_sim_time)''' else 'not_given'&quot;)" value="$(var use_sim_time)"/>
    </node>
    <node if="$(var twist_mux)" pkg="twist_mux" exec="twist_mux" name="twist_mux" namespace="" output="screen">
      <param from="$(var twist_mux_file)"/>
      <param name="$(eval &quot;'use_sim_time' if '''$(var use_sim_time)''' else 'not_given'&quot;)" value="$(var use_sim_time)"/>
      <remap from="cmd_vel_out" to="$(var cmd_vel_out)"/>
    </node>
  </group>
</launch>
