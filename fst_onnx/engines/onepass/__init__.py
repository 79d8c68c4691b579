"""The engine that encodes each sentence once."""
