"""The Sketch page."""
