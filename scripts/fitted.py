"""Fitted numbers as a file that a diff can show: one row a line."""

import json


def write_fitted(path, fitted):
    text = json.dumps(fitted, ensure_ascii=False, separators=(",", ":"))
    path.write_text(text.replace("],", "],\n") + "\n", encoding="utf-8")
