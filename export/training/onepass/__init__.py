"""Training the encode-once model."""
