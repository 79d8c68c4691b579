"""Reading corpora, and writing results safely."""
