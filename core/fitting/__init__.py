"""From a model, beliefs and data to draws, and what they say."""
