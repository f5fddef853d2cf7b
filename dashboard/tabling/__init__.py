"""What the Tables page shows, and its live texts. Knows no Streamlit."""
