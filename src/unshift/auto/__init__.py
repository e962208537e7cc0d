"""The two defaults, which need no tuning."""
