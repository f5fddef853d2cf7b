"""Changes to a resolved scene, and its parts as text to type."""
