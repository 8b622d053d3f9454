"""Tables and figures, made from plain values."""
