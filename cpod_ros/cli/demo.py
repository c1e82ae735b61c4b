from pathlib import Path
from typing import Annotated

from typer import Option

from cpod_ros.cli.printing import print_evaluation, print_margins
from cpod_ros.text import printable


def command(
    output: Annotated[Path, Option("--output", "-o", help="A folder.")] = Path("demo_output"),
    drives: Annotated[int, Option(help="How many to calibrate on.", min=10, max=10_000)] = 100,
) -> None:
    """The whole job on a simulated street. Needs no data."""
    from cpod_ros.demo.run import Demo

    print("The scene is simulated, and the small network knows nothing else.")
    demo = Demo(output)
    print(f"\n1. Recording {drives} drives to calibrate on and {drives * 2 // 5} to hold out")
    demo.record(drives, drives * 2 // 5)
    print("\n2. Calibrating")
    print_margins(demo.calibrate())
    print(f"\n3. {demo.route}")
    print(f"{demo.run()} of {demo.frames} frames came back with safety boxes")
    print("\n4. Scoring what came back")
    print(demo.score())
    print("\n5. The same drives, evaluated offline")
    print_evaluation(demo.evaluate())
    print(f"\nSee demo.mp4, miscoverage.png and report.html in {printable(output)}")
