from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option

from cpod_ros.cli import flags
from cpod_ros.cli.evaluation_outputs import (
    Outputs,
    derived,
    gate_of,
    print_conclusion,
    typed_command,
)
from cpod_ros.core.classes import parse_class_map
from cpod_ros.support.files import is_stream, together


def command(
    context: Context,
    bags: flags.Bags,
    margins: flags.MarginsPath,
    alpha: flags.ChosenAlpha = None,
    json_path: Annotated[Path | None, Option("--json", help="Write every figure.")] = None,
    report: Annotated[Path | None, Option(help="Write one page of evidence.")] = None,
    escapes: Annotated[
        Path | None, Option(help="Write ranked escapes as CSV. Default: beside the report.")
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Write the report's miscoverage curves as an image.")
    ] = None,
    fail_under: Annotated[
        float | None,
        Option(help="Exit 1 if a class's measure is lower, or data are too few.", min=0, max=1),
    ] = None,
    require: flags.Require = None,
    junit: flags.Junit = None,
    model: flags.Model = None,
    detections_topic: flags.DetectionsTopic = None,
    provider: flags.Provider = "auto",
    device_id: flags.DeviceId = 0,
    threads: flags.Threads = 0,
    image_topic: flags.ImageTopic = None,
    truth_topic: flags.TruthTopic = None,
    labels: flags.Labels = None,
    class_map: flags.ClassMap = None,
    stamp_tolerance: flags.StampTolerance = 0.0,
    dropped_frames: flags.DroppedFrames = False,
    frames: flags.FrameKind = "auto",
    skip_bad: flags.SkipBad = False,
    cache: flags.UseCache = True,
    jobs: flags.Jobs = 1,
    scheduler: flags.Scheduler = None,
    teacher: flags.Teacher = None,
    teacher_frames: flags.TeacherFrames = 1000,
    teacher_threshold: flags.TeacherThreshold = 0.5,
    teacher_format: flags.TeacherFormat = None,
    teacher_size: flags.TeacherSize = None,
    teacher_names: flags.TeacherNames = None,
) -> None:
    """Measure margins on labelled bags that calibration did not see."""
    from cpod_ros.dataset.inputs import Inputs
    from cpod_ros.dataset.pairing.topics import Topics
    from cpod_ros.evaluation.plots import check_plot_name
    from cpod_ros.margins.margins import Margins
    from cpod_ros.step.from_images import detector_for
    from cpod_ros.workflows.evaluate import evaluate

    gate = gate_of(require, fail_under, junit)
    topics = Topics(image_topic, truth_topic, detections_topic, stamp_tolerance, dropped_frames)
    topics.check_source(model)
    renamed = parse_class_map(class_map or [])
    labeller = flags.load_teacher(context, provider=provider, device_id=device_id, threads=threads)
    inputs = Inputs(
        topics, labels, renamed, frames, skip_bad, cache, jobs, scheduler,
        teacher=labeller, teacher_frames=teacher_frames,
    )  # fmt: skip
    if not escapes and report and not is_stream(report):
        escapes = derived(report.with_suffix(".escapes.csv"), "--escapes")
    if plot:
        check_plot_name(plot)
    loaded = Margins.load(margins, alpha)
    for requirement in gate.requirements:
        requirement.check_class(loaded.classes)
    detector = model and flags.announced(detector_for(model, loaded, provider, device_id, threads))
    evaluation = replace(evaluate(bags, detector or None, loaded, inputs), gate=gate)
    outputs = Outputs(json_path, report, junit, escapes, plot)
    with together():
        outputs.write(evaluation, typed_command(context))
    print_conclusion(evaluation, outputs.paths)
    raise Exit(int(not evaluation.passes))
