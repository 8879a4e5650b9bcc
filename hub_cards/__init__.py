"""Model cards for trained bundles."""

from .facts import CardFacts
from .render import render_card

__all__ = ["CardFacts", "render_card"]
