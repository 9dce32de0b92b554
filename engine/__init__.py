"""All computation and the store. Nothing here imports Streamlit."""
