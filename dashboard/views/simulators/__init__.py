"""The Simulators page."""
