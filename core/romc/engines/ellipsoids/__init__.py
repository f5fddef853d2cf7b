"""ROMC with gradients in many dimensions: ellipsoids, and noise that is drawn where it counts."""
