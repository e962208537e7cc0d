"""The default that needs no tuning, and the diagnosis of a shift."""
