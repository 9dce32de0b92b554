"""The estimate of an option that few patients had, beside nine that are alike."""

import pandas as pd

from tests.support.small_option import scores


def measure() -> pd.DataFrame:
    return pd.DataFrame(
        scores(lead, patients, clinics=200) for patients in (8, 25) for lead in (0, 0.4, 0.8, 1.6)
    ).round(2)
