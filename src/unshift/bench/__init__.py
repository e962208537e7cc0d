"""The papers' experiments, and timing. Each file in `experiments` is one experiment."""
