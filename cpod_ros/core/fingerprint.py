"""Everything that decides which boxes a frame gives. Margins hold for one fingerprint only."""

import hashlib
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from cpod_ros.support.arguments import checked
from cpod_ros.support.text import encodable

Precision = Literal["fp32", "tf32", "fp16"]


class BaseFingerprint(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", protected_namespaces=())

    score_threshold: float = Field(ge=0, lt=1)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]

    def differences(self, other: "BaseFingerprint") -> list[str]:
        """How this differs from `other`, a phrase for each setting."""
        mine, theirs = self.model_dump(), other.model_dump()
        names = ["kind"] if mine["kind"] != theirs["kind"] else list(mine)
        return [f"{n} {mine[n]}, not {theirs[n]}" for n in names if mine[n] != theirs[n]]


class ModelFingerprint(BaseFingerprint):
    """A network that this package runs."""

    kind: Literal["model"] = "model"
    model_sha256: str
    format: str
    size: tuple[int, int]
    input: str
    given_names: tuple[str, ...]  # where the user named the classes
    precision: Precision
    nms_iou: float = Field(gt=0, le=1)
    path_version: int


@checked
class RecordedFingerprint(BaseFingerprint):
    """Stands for another node's detector, whose boxes count above `score_threshold`.

    Its `name` is the user's word: a message does not say who made it.

    >>> mine = RecordedFingerprint(name="my_detector", score_threshold=0.5)
    """

    kind: Literal["recorded"] = "recorded"
    name: Annotated[str, BeforeValidator(lambda name: encodable(str(name)))]


Fingerprint = Annotated[ModelFingerprint | RecordedFingerprint, Field(discriminator="kind")]
