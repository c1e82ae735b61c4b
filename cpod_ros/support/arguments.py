"""Check what a Python user passes in against the annotations, as the commands check their flags."""

from collections.abc import Callable, Iterable
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, validate_call

from cpod_ros.support.errors import BadArgument

T = TypeVar("T", bound=Callable[..., Any])
Paths = Path | str | Iterable[Path | str]  # one, or several
CONFIG = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)


def checked(thing: T) -> T:
    """For a function or a class. Values are converted where that is safe, as text to a Path."""
    own: Any = thing
    call = own.__init__ if isinstance(own, type) else own  # type: ignore[misc]
    names = list(signature(call).parameters)
    checks_itself = isinstance(own, type) and issubclass(own, BaseModel)
    validating = call if checks_itself else validate_call(config=CONFIG)(call)

    @wraps(call)
    def wrapper(*arguments: Any, **more: Any) -> Any:
        try:
            return validating(*arguments, **more)
        except ValidationError as error:
            if error.title.rpartition(".")[2] not in (own.__name__, "__init__"):
                raise  # from further in, so no fault of the caller
            first = error.errors()[0]
            name = next(
                (
                    names[min(at, len(names) - 1)] if isinstance(at, int) else at
                    for at in first["loc"]
                ),
                "",
            )
            cause = first["msg"].removeprefix("Value error, ")
            raise BadArgument(f"{own.__name__}({name})", cause) from error

    if not isinstance(own, type):
        return wrapper  # type: ignore[return-value]
    own.__init__ = wrapper  # type: ignore[misc]
    return thing
