"""The report's numbers as files: CSV, JSON, Markdown, LaTeX and Parquet."""
