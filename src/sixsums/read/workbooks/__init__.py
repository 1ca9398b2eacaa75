"""Excel and ODS workbooks."""
