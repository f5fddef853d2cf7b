"""Asking a fit: the answers to questions, and the next question for an expert."""
