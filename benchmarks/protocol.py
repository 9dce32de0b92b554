"""The paper's protocol on one simulated psoriasis clinic of the paper's size."""

import pandas as pd

from benchmarks.comparison import PSORIASIS, averaged, clinic, evaluated


def measure() -> pd.DataFrame:
    return averaged([evaluated(PSORIASIS, clinic(seed=0), as_published=True)])
