"""A model's terms with their levels and scales: all that prediction needs, and no rows."""
