"""A formula as terms, and rows as the columns that those need."""
