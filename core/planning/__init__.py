"""The next study: how likely it is to succeed, and where to measure."""
