"""A recipe is a reward method, which the service computes, and at most one regulariser of the loss."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from manyways.wire.validation import unknown_name

if TYPE_CHECKING:
    from manyways.integrations.losses import Divergence


@dataclass(frozen=True)
class Regulariser:
    anchor: Literal["reference", "rehearsal", "replay"]
    """What the policy is held near: its first weights, its first correct samples, or its latest ones."""
    divergence: "Divergence"
    weight: float


METHODS = {
    "grpo": "grpo",
    "darling": "darling",
    "uniqueness": "uniqueness",
    "rarity": "rarity",
    "dsdr": "dsdr",
    "pass-at-k": "pass_at_k",
}
REGULARISERS = {
    "grpo-kl": Regulariser("reference", "reverse_kl", 0.04),
    "dph-f": Regulariser("rehearsal", "forward_kl", 0.05),
    "dph-js": Regulariser("rehearsal", "js", 0.2),
    "dyjr": Regulariser("replay", "js", 0.05),
}
_OTHER_SPELLINGS = {"kl": "grpo-kl"}


@dataclass(frozen=True)
class Recipe:
    method: str
    regulariser: Regulariser | None

    @classmethod
    def named(cls, name: str) -> "Recipe":
        parts = [part.strip().lower().replace("_", "-") for part in name.split("+")]
        parts = [_OTHER_SPELLINGS.get(part, part) for part in parts]
        for part in parts:
            if part not in METHODS and part not in REGULARISERS:
                raise ValueError(unknown_name("recipe", part, [*METHODS, *REGULARISERS]))
        methods = [METHODS[part] for part in parts if part in METHODS]
        regularisers = [REGULARISERS[part] for part in parts if part in REGULARISERS]
        if len(methods) > 1 or len(regularisers) > 1:
            raise ValueError(
                f"{name!r} should join one reward method and one regulariser, as in darling+dph-js"
            )
        return cls(methods[0] if methods else "grpo", regularisers[0] if regularisers else None)

    @property
    def anchor(self) -> str | None:
        return self.regulariser.anchor if self.regulariser else None

    @property
    def clip_high(self) -> float:
        return 0.28 if self.method == "dsdr" or self.anchor == "rehearsal" else 0.2

    @property
    def divides_by_std(self) -> bool:
        return self.method not in ("darling", "rarity")
