"""Any container as named columns of numbers or labels."""
