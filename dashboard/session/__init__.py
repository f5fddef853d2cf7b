"""What one visitor has open: scenes, their history, a lesson and a figure. Knows no Streamlit."""
