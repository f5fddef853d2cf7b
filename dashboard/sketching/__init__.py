"""What the sketch page's pad offers, and what each gesture means. Knows no Streamlit."""
