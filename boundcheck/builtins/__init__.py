"""The built-in functions, binders and laws. A module in one of those packages lists its own in `RECORDS`."""
