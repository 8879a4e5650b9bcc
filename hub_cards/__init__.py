"""Model cards for trained bundles."""

from .facts import CardFacts
from .rename import rename_card
from .render import render_card

__all__ = ["CardFacts", "rename_card", "render_card"]
