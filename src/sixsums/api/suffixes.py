"""The endings that the name of each kind of saved file may have. Those of figures are with the figures."""

SUFFIXES = {
    "model": (".json",),
    "rows": (".csv", ".parquet"),
    "windows": (".csv", ".json", ".parquet"),
    "explanation": (".md", ".tex", ".pdf", ".html", ".txt"),
    "table": (".txt", ".md", ".html", ".csv", ".tex", ".json"),
}
