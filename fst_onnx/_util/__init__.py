"""Plumbing that is written once, and knows nothing of frames."""
