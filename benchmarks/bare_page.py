"""The peer for the repaint benchmark: one slider, and one chart from a ready-made spec."""

import pandas as pd
import streamlit as st

BAR = {"field": "weight", "type": "quantitative", "scale": {"domain": [0, 10]}}
SPEC = {"mark": "bar", "height": 200, "encoding": {"x": BAR}}

st.vega_lite_chart(pd.DataFrame({"weight": [st.slider("Weight", 0, 10, 2)]}), SPEC)
