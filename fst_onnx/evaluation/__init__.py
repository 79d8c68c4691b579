"""Measure a model's accuracy and speed."""
