"""An answer as a reader sees it: words and sentences, without markup and pleasantries."""
