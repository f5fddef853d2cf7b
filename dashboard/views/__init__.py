"""The pages and their panels."""
