"""A diagnosis as one HTML page that works offline."""

from .page import render_report

__all__ = ["render_report"]
