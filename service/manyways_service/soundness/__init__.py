"""Which responses may not earn a diversity bonus, and why. The cheapest ways to differ must earn nothing."""

from manyways_service.soundness.stage import Submission, reasons_to_withhold, warm_up

__all__ = ["Submission", "reasons_to_withhold", "warm_up"]
