"""What an import cannot settle by itself. It stops, and takes the answer at the next try."""

from dataclasses import dataclass
from typing import Literal

from tandem.engine.common.errors import InputError

Topic = Literal["far_out", "ids", "leading_zeros", "replace"]


@dataclass(frozen=True)
class FarOut:
    key: str
    label: str
    value: str
    count: int
    others: str  # from where to where they lie

    def __str__(self) -> str:
        times = "once" if self.count == 1 else f"{self.count:,} times"
        return f"{self.label}: {self.value} stands {times}, among values from {self.others}"


class DoubtError(InputError):
    def __init__(self, topic: Topic, message: str, far_out: tuple[FarOut, ...] = ()) -> None:
        super().__init__(message)
        self.topic, self.far_out = topic, far_out


SAME_ID_ADVICE = (
    "Say whether each site has ids of its own, or these are the same people "
    "(--ids per-site, --ids shared)."
)
