"""How far a figure can be trusted, in one word. The steps follow GRADE's, but by a fixed rule."""

GRADES = ("high", "moderate", "low", "very low")
# The interval's width, as a share of a number's scale or of twice a share's standard deviation.
WIDE, VERY_WIDE = 0.3, 0.6
FEW_PEOPLE, FEW_OF_OURS = 300, 30


def grade(
    width: float,
    patients: int,
    trials: int,
    in_trials: float,
    is_randomised: bool,
    is_disputed: bool,
) -> str:
    """`patients` are the clinic's. `in_trials` is NaN where no study says how many it had."""
    doubts = (
        width > WIDE,
        width > VERY_WIDE,
        patients + in_trials < FEW_PEOPLE,
        patients < FEW_OF_OURS,
        patients < FEW_OF_OURS and trials == 1,
        not is_randomised,
        is_disputed,
    )
    return GRADES[min(sum(doubts), len(GRADES) - 1)]
