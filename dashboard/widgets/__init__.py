"""Streamlit controls that several pages use."""
