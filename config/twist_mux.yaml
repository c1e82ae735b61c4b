# twist_mux between your commands and the base. Remap its cmd_vel_out to the base's topic.
# A lock masks the topics of a lower priority, and sends nothing by itself.
twist_mux:
  ros__parameters:
    # TwistStamped from Jazzy on, as in nav2.yaml. Humble's twist_mux ignores this, and passes Twist.
    use_stamped: true
    topics:
      guard:  # zero speed, for as long as the guard says stop
        topic: guard_node/brake
        timeout: 0.2
        priority: 255
      navigation:
        topic: cmd_vel
        timeout: 0.5
        priority: 10
    locks:
      guard:
        topic: guard_node/stop
        timeout: 0.3  # so that it also locks when the guard dies
        priority: 255
