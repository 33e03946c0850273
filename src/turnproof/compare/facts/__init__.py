"""Numbers, dates, times, codes and names: found in an answer, normalised and compared."""
