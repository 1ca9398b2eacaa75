"""Tests, intervals, diagnostics, predictions and calibration."""
