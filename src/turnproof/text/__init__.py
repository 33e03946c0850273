"""Russian and English text as words, sentences and values."""
