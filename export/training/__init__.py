"""Training for both engines."""
