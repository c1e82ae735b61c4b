from contextlib import suppress
from typing import Annotated

from typer import Option

from cpod_ros.cli import flags


def command(
    bags: flags.Bags,
    rate: Annotated[float, Option(help="1 is the recorded pace.", min=0.001)] = 1.0,
    loop: Annotated[bool, Option("--loop", help="Start again at the end.")] = False,
    clock: Annotated[bool, Option("--clock", help="Publish /clock, for use_sim_time.")] = False,
    best_effort: Annotated[bool, Option("--best-effort", help="As many cameras do.")] = False,
    lock_step: Annotated[
        bool, Option("--lock-step", help="Send each frame once the last one is answered.")
    ] = False,
    answers: Annotated[str, Option(help="For --lock-step.")] = "/safety_node/safety_boxes",
    wait: Annotated[float, Option(help="Seconds to wait for a subscriber.", min=0)] = 30.0,
    timeout: Annotated[float, Option(help="Seconds to wait for an answer.", min=0)] = 10.0,
) -> None:
    """Publish bags on DDS, where `ros2 bag play` is missing."""
    from cpod_ros.bags.bag import open_bag

    flags.require_ros()
    from cpod_ros.ros.tools.player import Player, PlayOptions, ros_node

    for path in bags:  # a bad bag should not wait for a subscriber
        with open_bag(path):
            pass
    options = PlayOptions(
        rate, loop, clock, best_effort, answers if lock_step else None, wait, timeout
    )
    with ros_node("cpod_play") as (node, executor):
        player = Player(node, executor, options)
        with suppress(KeyboardInterrupt):
            player.play(bags)
    unanswered = f", {player.unanswered} unanswered" if lock_step else ""
    skipped = f"; skipped {player.skipped} damaged messages" if player.skipped else ""
    print(f"Played {player.frames} frames{unanswered}{skipped}")
