"""Two-stage least squares. `stages.py` holds the algebra."""
