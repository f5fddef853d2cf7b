"""What all visitors share: runs, their turns on the cores, and the routes. Knows no Streamlit."""
