"""From the cells of a CSV, TSV or xlsx file to dialogs."""
