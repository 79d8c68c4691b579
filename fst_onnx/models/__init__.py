"""Which models there are, where their folders lie, and what a folder holds."""
