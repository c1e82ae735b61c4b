"""The speed limit in Nav2's terms. This module needs no ROS."""

NO_LIMIT = 0.0
LEAST_PERCENT = 0.1  # for a stop, since 0 is taken


def percent_for_nav2(speed: float, top_speed: float, zone_percent: float) -> float:
    """The lower of the guard's and the zone's limit, as a share of a controller's own top speed.

    In m/s, a limit above that top speed would raise it in three controllers, and DWB would
    ignore it and keep the one before.
    """
    percent = min(100 * speed / top_speed, zone_percent)
    return NO_LIMIT if speed >= top_speed and zone_percent >= 100 else max(percent, LEAST_PERCENT)


def zone_percent(limit: float, is_percentage: bool, top_speed: float) -> float:
    """Of a SpeedLimit that Nav2's speed filter or route server has sent."""
    if limit == NO_LIMIT:
        return 100.0
    if not limit > 0:  # negative, or no number
        return LEAST_PERCENT
    return limit if is_percentage else 100 * limit / top_speed
