# Merge this into your Nav2 parameters, on Humble, Jazzy or Kilted. See docs/guides/nav2.md.
# Its lists are those of nav2_bringup, plus the camera's entry: add that entry to your own.

controller_server:
  ros__parameters:
    # Speed zones stay on `speed_limit`. The guard hears them there, and sends the lower limit here.
    speed_limit_topic: guard_node/speed_limit
    # From Jazzy on, diff_drive_controller takes only TwistStamped. Humble ignores this key.
    enable_stamped_cmd_vel: true
behavior_server:
  ros__parameters:
    enable_stamped_cmd_vel: true
velocity_smoother:
  ros__parameters:
    enable_stamped_cmd_vel: true
docking_server:
  ros__parameters:
    enable_stamped_cmd_vel: true
following_server:
  ros__parameters:
    enable_stamped_cmd_vel: true

collision_monitor:
  ros__parameters:
    enable_stamped_cmd_vel: true
    source_timeout: 1.0
    polygons: [FootprintApproach]
    FootprintApproach:
      type: polygon
      action_type: approach
      footprint_topic: local_costmap/published_footprint
      time_before_collision: 1.2
      simulation_time_step: 0.05  # a step longer than the footprint would jump a wall
      # At most 6. Humble reads max_points instead: keep its 3, since with 0 it never moves.
      min_points: 6
    observation_sources: [scan, camera]
    camera:
      type: pointcloud
      topic: safety_node/obstacle_points
      min_height: 0.05
      max_height: 2.0

# The camera has a layer of its own, since its rays would erase another sensor's marks.
# Heights are in the costmap's frame, so the wide limits keep the walls on a ramp too.
local_costmap:
  local_costmap:
    ros__parameters:
      plugins: [voxel_layer, camera_layer, inflation_layer]
      camera_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        min_obstacle_height: -100.0
        max_obstacle_height: 100.0
        observation_sources: walls rays
        walls:
          topic: /safety_node/obstacle_points
          data_type: PointCloud2
          marking: true
          clearing: false
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
          obstacle_max_range: 8.0
          expected_update_rate: 1.0  # s of silence after which Nav2 waits
        rays:
          topic: /safety_node/clearing_points
          data_type: PointCloud2
          marking: false
          clearing: true
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
          raytrace_max_range: 10.0

global_costmap:
  global_costmap:
    ros__parameters:
      plugins: [static_layer, obstacle_layer, camera_layer, inflation_layer]
      camera_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        min_obstacle_height: -100.0
        max_obstacle_height: 100.0
        observation_sources: walls rays
        walls:
          topic: /safety_node/obstacle_points
          data_type: PointCloud2
          marking: true
          clearing: false
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
          obstacle_max_range: 8.0
          expected_update_rate: 1.0  # s of silence after which Nav2 waits
        rays:
          topic: /safety_node/clearing_points
          data_type: PointCloud2
          marking: false
          clearing: true
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
          raytrace_max_range: 10.0
