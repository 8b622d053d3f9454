"""From tables, arrays and formulas to the numbers of a regression."""
