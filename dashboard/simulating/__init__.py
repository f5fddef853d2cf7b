"""What the Simulators page's pad offers, and what each gesture means. Knows no Streamlit."""
