"""The pages. Streamlit would take a folder named pages for its own."""
