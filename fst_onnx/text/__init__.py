"""From a user's text to sentences, words and their offsets."""
