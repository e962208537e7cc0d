"""Saved models: a zip of one JSON document and plain arrays. Nothing in it is ever run."""
