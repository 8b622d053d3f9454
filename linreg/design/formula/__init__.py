"""A formula's text as variables and terms. Nothing here sees data or runs code."""
