"""The evidence as numbers, for `claims.risk` to weigh. Most run from 0 to 1."""
