"""Tidy tables, the document made from them, and its formats."""
