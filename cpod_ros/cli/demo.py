from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from cpod_ros.cli.simulate import Seed, print_journey
from cpod_ros.demo.constants import FILM_SEED

if TYPE_CHECKING:
    from cpod_ros.evaluation.figures import Summary


def command(
    output: Annotated[Path, Option("--output", "-o", help="A folder.")] = Path("demo_output"),
    drives: Annotated[int, Option(help="How many to calibrate on.", min=10, max=10_000)] = 100,
    seed: Seed = FILM_SEED,
    record_only: Annotated[
        bool, Option("--record-only", help="Only write the model and the bags, for the tutorial.")
    ] = False,
) -> None:
    """The whole job on a simulated street, up to a vehicle that stops. Needs no data."""
    from cpod_ros.demo.closed_loop import Outcome
    from cpod_ros.demo.run import Demo
    from cpod_ros.ros.availability import why_no_ros

    demo, held_out = Demo(output), drives * 2 // 5
    print("The street is simulated, and the small network knows nothing else.\n")
    print(f"1. Recording {drives} labelled drives to calibrate on, and {held_out} to test on")
    demo.record(drives, held_out)
    if record_only:
        print(f"Wrote street.onnx, vehicle.yaml, calibration/ and held_out/ in {output}")
        return
    print("2. Calibrating: how much larger must the detector's boxes be?")
    margins = demo.calibrate()
    print("3. Testing the promise on the other drives")
    summary = demo.evaluate()
    if no_ros := why_no_ros():
        print(f"4. Driving, with the nodes' code in this process. There is no ROS ({no_ros})\n")
        moments = demo.drive_without_ros(seed)
    else:
        print("4. Driving, steered over DDS by safety_node and guard_node\n")
        moments = demo.drive_over_dds(seed)
    print_journey(moments)
    outcome, method = Outcome.of(moments), margins.contents.method
    closing = {
        "Promised": [
            f"At least {1 - margins.rules['car'].alpha:.0%} of the detected people and cars stay "
            f"inside their safety box for {method.horizon_ms:g} ms."
        ],
        "Measured": [*_measured(summary), *outcome.in_words()],
        "Open": [f"{output / 'demo.mp4'}, the film of that drive",
                 f"{output / 'report.html'}, the evidence"],
        "Next": ["docs/tutorial.md takes these steps one by one, and then with your own bags."],
    }  # fmt: skip
    print()
    for title, lines in closing.items():
        print(f"{title + ':':10}" + f"\n{'':10}".join(lines))
    if not outcome.is_safe:
        raise Exit(1)


def _measured(summary: "Summary") -> list[str]:
    return [
        f"{name}: {own.promised.value:.0%} did, on new drives ({own.promised.evidence}). "
        f"The detector found {own.recall:.0%}, tiny ones included."
        for name, own in summary.classes.items()
        if own.promised.value is not None
    ]
