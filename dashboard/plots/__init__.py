"""Draws to Plotly figures, as plain dicts: building `go.Figure` objects would cost more than a frame."""
