"""A recipe applied to one table: which rows are used, and the columns that they give."""
