"""The box messages of one frame, as the nodes publish and `cpod replay` records them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cpod_ros.conformal.safety_boxes import SafetyBoxes
from cpod_ros.messages.cdr import BoxMessage, Header


def row_ids(result: SafetyBoxes) -> list[str]:
    """Without tracking an id only ties a frame's topics together."""
    return [str(row) for row in range(len(result))]


def track_ids(result: SafetyBoxes) -> list[str]:
    """An object gets its id once it has been seen twice; until then the id is empty."""
    motion = result.detections.motion
    assert motion
    return [str(number or "") for number in (motion.track * (motion.sightings > 1)).tolist()]


def box_messages(
    header: Header, result: SafetyBoxes, ids: Sequence[str]
) -> Iterator[tuple[str, BoxMessage]]:
    """With their topics, the most urgent first."""
    found = result.detections
    yield "safety_boxes", BoxMessage(header, replace(found, xyxy=result.xyxy), ids)
    detected = len(result.detected)
    yield "detections", BoxMessage(header, result.detected, ids[:detected])
    if result.remembered is not None:
        remembered = replace(found, xyxy=result.xyxy)[detected:]
        yield "remembered_boxes", BoxMessage(header, remembered, ids[detected:])
    if result.inner is not None:
        yield "inner_boxes", BoxMessage(header, replace(found, xyxy=result.inner), ids)
