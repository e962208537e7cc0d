"""Arrays in, arrays out: the mathematics, written once for NumPy and torch."""
