"""The engine that prompts a T5 model in three stages."""
