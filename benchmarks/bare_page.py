"""The peer for the repaint benchmark: one slider, and one chart from a ready-made spec."""

import pandas as pd
import streamlit as st

SPEC = {"mark": "bar", "encoding": {"x": {"field": "weight", "type": "quantitative"}}}

st.vega_lite_chart(pd.DataFrame({"weight": [st.slider("Weight", 0, 10, 2)]}), SPEC)
