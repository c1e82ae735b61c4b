"""The tracks in a Label Studio task that is a video. Its frames count from 1."""

from collections import defaultdict
from typing import Any

from pydantic import Field

from cpod_ros.labels.parsing.json_file import Entry, Flag, Many, OrBlank, validated
from cpod_ros.labels.reading import MAX_FRAME, ImageInfo, LabelledSpan, Reading
from cpod_ros.labels.tracks import Keyframe, Track, labels_by_frame
from cpod_ros.support.errors import RecordingError


class VideoRectangle(Entry):
    """In percent of the image."""

    frame: int = Field(ge=1, le=MAX_FRAME)
    x: float
    y: float
    width: float
    height: float
    rotation: OrBlank[float] = None
    enabled: Flag = True  # if not, the object is gone after this frame

    def keyframe(self, place: str) -> Keyframe:
        if self.rotation:  # an angle only makes sense in pixels, and the export has no size
            raise RecordingError(f"{place}: a box is rotated in frame {self.frame}; set it upright")
        left, top = self.x / 100, self.y / 100
        box = left, top, left + self.width / 100, top + self.height / 100
        return Keyframe(self.frame - 1, box, goes_on=self.enabled)


class Region(Entry):
    sequence: Many[VideoRectangle]
    framescount: OrBlank[float] = Field(None, ge=0, le=MAX_FRAME)


def add(name: str, results: list[tuple[str, dict[str, Any]]], reading: Reading) -> None:
    """Each result as its id and value. Those with one id are about one region."""
    place = f"{reading.path}, {name}"
    regions: dict[str, Region] = {}
    classes: dict[str, set[str]] = defaultdict(set)
    for number, (given_id, value) in enumerate(results):
        key = given_id or f"result {number}"
        classes[key].update(classes_in(value, place))
        if value.get("sequence"):
            regions[key] = validated(value, Region, f"{place}: result {number}")
        elif key not in regions:
            reading.ledger.leave_out("results with no track", name)
    if not regions:
        reading.ledger.leave_out("videos without a track, whose length is unknown", name)
        return
    if any(len(classes[key]) != 1 for key in regions):
        raise RecordingError(f"{place}: each region must have one label")
    tracks = [
        Track.of(classes[key].pop(), key, (each.keyframe(place) for each in own.sequence), place)
        for key, own in regions.items()
    ]
    stated = round(max(region.framescount or 0 for region in regions.values()))
    frames = range(max(stated, *(track.keyframes[-1].frame + 1 for track in tracks)))
    reading.first_number = 1
    labels = labels_by_frame(tracks, frames, reading.path)
    timeline = LabelledSpan(frames, is_by_time=stated > 0)
    reading.add_video(name, labels, timeline, ImageInfo(is_relative=True))


def classes_in(value: dict[str, Any], place: str) -> list[str]:
    """Under a key such as `labels` or `rectanglelabels`."""
    keys = [key for key in value if key.endswith("labels")]
    return [name for key in keys for name in validated(value[key], Many[str], f"{place}: {key}")]
