"""Numbers, dates, times, codes and names, read from a text in any of their spellings."""
