"""T5 checkpoints and their graphs."""
