"""From the solution to what is reported: errors, tests, diagnostics and predictions."""
