"""What each column of the design is, and so which prior its coefficients have."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto

from tandem.engine.therapy.methods.pooled.shrinkage import Family


class Role(Enum):
    INTERCEPT = auto()
    CUT = auto()  # a gap between two cuts of an ordinal
    CURVATURE = auto()
    EFFECT = auto()
    BEND = auto()
    FOUND = auto()  # by the search
    SUSPECTED = auto()  # by the search; it widens intervals and moves no estimate
    ADJUSTMENT = auto()  # hardly shrunk
    UNUSED = auto()


class Reach(Enum):
    """What may depend on the patient. The lesser two are what the full model has to beat."""

    NOTHING = auto()
    PROGNOSIS = auto()  # alike on all options
    ORDER = auto()


# Prior standard deviations at the root that are not learned, in those of the outcome.
FIXED_SCALES = {Role.INTERCEPT: 3, Role.CUT: 0.75, Role.CURVATURE: 0.4, Role.ADJUSTMENT: 0.5}


@dataclass(frozen=True)
class Term:
    """Columns with equal terms share a prior scale."""

    source: str
    role: Role
    varies: bool  # by option
    part: str = ""
    looseness: float = 1  # a factor on the learned prior variance
    proportion: float = 0  # an option's effect may differ by this share of the shared one
    about_option: bool = False  # its value differs from option to option
    of_many_levels: bool = False
    is_faint: bool = field(default=False, compare=False)  # by option; see faint.py
    # For one that was found: at which node of the tree, and the log odds against it.
    home: int = 0
    odds_against: float = 0

    def within(self, reach: Reach) -> "Term":
        if self.role in (Role.INTERCEPT, Role.CUT) or reach is Reach.ORDER:
            return self
        is_barred = reach is Reach.NOTHING or self.about_option
        return replace(self, varies=False, role=Role.UNUSED if is_barred else self.role)

    def family(self, node: int, depth: int) -> Family | None:
        role = self.role
        if role is Role.SUSPECTED:
            return Family.FOUND if node == self.home else None
        if role is Role.FOUND:
            if node == self.home:
                return Family.FOUND
            role = Role.BEND if self.home else Role.EFFECT
        if depth == 0:
            return {Role.EFFECT: Family.EFFECT, Role.BEND: Family.BEND}.get(role)
        if not self.varies:
            return None
        if role in (Role.INTERCEPT, Role.CURVATURE):
            return Family.OPTION if depth == 1 else Family.OPTION_IN_CLASS
        if role is Role.CUT:
            return Family.CUT
        if role is Role.BEND:
            return Family.BENT_MODIFIER
        if self.of_many_levels:
            return Family.BY_LEVEL
        return Family.MODIFIER if depth == 1 else Family.MODIFIER_IN_CLASS
