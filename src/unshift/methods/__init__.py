"""The estimators: one file per method."""
