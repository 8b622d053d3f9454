"""The fitters, their frozen results, and saving and loading."""
