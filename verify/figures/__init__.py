"""What the book's chapters call. These names serve any claim; each chapter's own plots have a module."""

from verify.figures.bounds import Sides, largest_outcome, side_by_side, typical, worst
from verify.figures.chapters import Chapter, Shown, with_lemmas
from verify.support.style import PALETTE, panels, with_legend

__all__ = [
    "PALETTE", "Chapter", "Shown", "Sides", "largest_outcome", "panels", "side_by_side", "typical",
    "with_legend", "with_lemmas", "worst",
]  # fmt: skip
