"""Plotly draws a plot's description for the browser, and Matplotlib for SVG, PDF and PNG files."""
