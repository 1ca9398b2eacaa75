"""Documents and scenes as text, Markdown, LaTeX, HTML and pictures."""
