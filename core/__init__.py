"""Scenes, beliefs and inference. Knows neither Streamlit nor Plotly."""
