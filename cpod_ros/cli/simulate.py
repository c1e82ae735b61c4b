import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Exit, Option

from cpod_ros.cli import flags
from cpod_ros.cli.printing import print_table
from cpod_ros.demo.constants import FILM_SEED
from cpod_ros.support.files import keep_foreign

if TYPE_CHECKING:
    from cpod_ros.demo.closed_loop import Moment

Seed = Annotated[int, Option(help="Which street the vehicle drives through.", min=0)]
FRAMES_A_ROW = 20


def command(
    context: Context,
    video: Annotated[Path, Option(help="Where to write the film.")] = Path("drive.mp4"),
    seed: Seed = FILM_SEED,
    wait: Annotated[float, Option(help="Seconds to wait for the nodes.", min=0)] = 30.0,
) -> None:
    """Drive the demo's vehicle, steered by the safety_node and guard_node that you have started.

    A person steps out, and later the lens is covered. Exits 1 unless it stops for both, and
    drives on in between.
    """
    if not flags.is_given(context, "video"):
        keep_foreign(video, "--video")
    flags.require_ros()
    from cpod_ros.demo.closed_loop import Outcome
    from cpod_ros.demo.film import film_journey
    from cpod_ros.demo.over_dds import running_nodes

    with running_nodes(wait) as nodes:
        moments = film_journey(seed, nodes, video)
    print_journey(moments)
    outcome = Outcome.of(moments)
    print(*outcome.in_words(), f"Wrote {video}", sep="\n")
    if not outcome.is_good:
        raise Exit(1)


def print_journey(moments: Sequence["Moment"]) -> None:
    rows = [
        [
            f"{each.seconds:.0f} s",
            f"{each.speed:.1f} m/s",
            f"{each.gap:.1f} m" if math.isfinite(each.gap) else None,
            f"{each.response.decision.speed:.1f} m/s",
            each.response.decision.cause.partition(" (advice")[0],
        ]
        for each in moments[::FRAMES_A_ROW]
    ]
    print_table(["time", "speed", "person in lane", "guard's limit", "why it stops"], rows)
