"""What a card must leave out, so that it gives away no single patient's outcome."""

import pandas as pd

from tandem.engine.conditions.schema import Condition
from tandem.engine.text.wording import SMALLEST_GROUP

MOST_LOST = 0.1  # of the patients


def without_small_groups(
    condition: Condition, rows: pd.DataFrame, keys: list[str], fewest: int
) -> tuple[pd.DataFrame, list[str]]:
    """The rows and attributes in which no coefficient rests on under five patients.

    The patients with a rare level go, and the card then declines that level. Where that would cost
    too many patients, the attribute goes instead.
    """
    kept = rows
    while True:
        before = len(kept)
        for key in keys:
            sizes = kept.groupby(key)[key].transform("size")
            if condition.attributes[key].type == "number":
                # A number that is the same for all but a few singles those few out.
                is_lost = 0 < len(kept) - sizes.max() < SMALLEST_GROUP
            else:
                kept = kept[sizes >= SMALLEST_GROUP]
                is_lost = len(kept) < max(fewest, (1 - MOST_LOST) * len(rows))
            if is_lost:
                others = [other for other in keys if other != key]
                return without_small_groups(condition, rows, others, fewest)
        if len(kept) == before:
            return kept, keys
