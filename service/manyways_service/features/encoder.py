"""A sentence-transformers model, and the cutting of long texts into pieces that it can read whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

from manyways_service.features.devices import pick_device, weights_digest

# A static embedding model has no window of its own.
_LONGEST_PIECE = 8192


@dataclass(frozen=True)
class Piece:
    text: str
    tokens: int
    """Without the model's special tokens."""


class Encoder:
    """Not thread-safe: the batcher calls it from one thread."""

    def __init__(self, model: str, device: str, max_text_tokens: int) -> None:
        self.device = pick_device(device)
        self._model = SentenceTransformer(model, device="cpu").float().eval()
        settings = f"{self._model.max_seq_length} {self._model.default_prompt_name} {self._model.prompts}"
        self.digest = weights_digest(self._model, settings)
        self._model.to(self.device)
        self._max_text_tokens = max_text_tokens
        # A copy, since the model sets truncation and padding on its own tokenizer.
        own = self._model.tokenizer
        self._tokenizer = Tokenizer.from_str(getattr(own, "backend_tokenizer", own).to_str())
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        instruction = self._model.prompts.get(self._model.default_prompt_name or "") or ""
        self.overhead = len(self._tokenizer.encode(instruction))
        """The tokens that the model adds to each piece."""
        self._window = int(min(self._model.max_seq_length or _LONGEST_PIECE, _LONGEST_PIECE)) - self.overhead

    def split(self, text: str) -> tuple[list[Piece], bool]:
        """Pieces that cover the text up to the cap on tokens, and whether the cap cut anything."""
        pieces: list[Piece] = []
        covered = 0
        for piece in self._pieces(text):
            if covered >= self._max_text_tokens:
                return pieces, True
            pieces.append(piece)
            covered += piece.tokens
        return pieces, False

    def _pieces(self, text: str) -> Iterator[Piece]:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        if len(encoding) <= self._window or len(text) == 1:
            yield Piece(text, len(encoding))
            return
        offsets, words = encoding.offsets, encoding.word_ids
        first = start = 0
        while first + self._window < len(offsets):
            limit = first + self._window
            word_starts = (
                at for at in range(limit, first + self._window // 2, -1) if words[at] != words[at - 1]
            )
            first = next(word_starts, limit)
            end = min(max(offsets[first][0], start + 1), len(text) - 1)
            # Alone, a piece can tokenise longer than it did in context, so it is measured again.
            yield from self._pieces(text[start:end])
            start = end
        yield from self._pieces(text[start:])

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One forward pass. The rows are unit vectors."""
        vectors = self._model.encode(
            list(texts), batch_size=len(texts), normalize_embeddings=True, show_progress_bar=False
        )
        return np.asarray(vectors, dtype=np.float32)
