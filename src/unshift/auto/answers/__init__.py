"""Which target rows to ask about, and what the defaults learn from the answers."""
