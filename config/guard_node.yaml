# Every parameter of guard_node, at its default. Set the vehicle's own size and brakes.
/**:
  ros__parameters:
    sources: [safety_node]  # for each camera, what comes before /obstacles and /promise
    ground_frame: base_link
    corridor_width: 2.0  # m; each camera must lie within it
    bumper_x: 0.0  # m forward in ground_frame
    trusted_range: 10.0  # m from the bumper within which you have shown recall
    standoff: 0.5  # m to keep between bumper and obstacle
    braking: 2.0  # m/s², the deceleration that is sure
    reaction: 0.2  # s from a decision until the brakes act, with one period of `rate`
    approach_speed: 0.0  # m/s at which objects may come nearer
    crawl_speed: 0.3  # m/s during a drift alarm
    require_horizon: true
    rate: 20.0  # decisions a second
    timeout: 0.5  # s of silence that mean stop
    stamped_twist: false  # the same as twist_mux's use_stamped
