# Merge this into your Nav2 parameters. Nav2 keeps the last limit if the guard dies, and can
# never be told a limit of zero, so put twist_mux.yaml between Nav2 and the base as well.
controller_server:
  ros__parameters:
    speed_limit_topic: guard_node/speed_limit
