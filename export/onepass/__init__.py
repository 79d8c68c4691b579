"""The encode-once model and its graphs."""
