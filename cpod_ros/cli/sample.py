from pathlib import Path
from typing import Annotated

from typer import Option

from cpod_ros.cli import flags
from cpod_ros.cli.printing import print_plan


def command(
    bags: flags.Bags,
    output: Annotated[Path, Option("--output", "-o", help="A new folder.")],
    count: Annotated[int, Option("--count", "-n", help="How many frames.", min=1)] = 500,
    seed: Annotated[int, Option(help="Of the draw.", min=0)] = 0,
    alpha: Annotated[float, Option(help="The risk to plan for.", min=1e-6, max=0.999)] = 0.1,
    clip_ms: Annotated[
        float, Option(help="Draw --count clips this long, for --horizon-ms.", min=0, max=60_000)
    ] = 0.0,
    model: Annotated[Path | None, Option(help="Write this model's boxes as pre-labels.")] = None,
    classes: Annotated[str, Option(help="For pre-labels. Default: all.")] = "",
    *,
    hints: flags.Hints,
    provider: flags.Provider = "auto",
    image_topic: flags.ImageTopic = None,
    skip_bad: flags.SkipBad = False,
) -> None:
    """Draw frames to label, at random and spread over the recordings."""
    from cpod_ros import Detector, sample
    from cpod_ros.workflows.planning import plan_for

    detector = None
    if model:
        detector = flags.announced(Detector(model, provider=provider, **hints.arguments()))
        detector = detector.variant(classes=flags.parse_list(classes) or None, with_context=False)
    drawn = sample(bags, output, count, seed, image_topic, detector, skip_bad, clip_ms)
    plan = plan_for(bags, alpha)
    print_plan(plan)
    print(f"\nWrote {len(drawn)} frames to {output / 'images'}")
    if detector:
        print("The pre-labels are model-labelled: redraw every side, and add what is missing.")
    if clip_ms:
        print("Give each object one id throughout its clip.")
    print("Label every frame, keep the file names, then: cpod calibrate BAG... --labels FILE")
