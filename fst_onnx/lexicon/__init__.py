"""Frames, and the tables that lead from words to them."""
