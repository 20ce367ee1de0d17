"""What turns text into vectors."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Embedder(ABC):
    """A model that turns text into vectors, chosen by the `embedder` setting.

    Making one must be cheap: load the model on first use.
    """

    name: str
    floor: float = 0.4
    """The cosine at which two texts begin to be about the same thing."""
    batch: int = 16
    """How many texts to hand to `embed` at once."""

    @abstractmethod
    def model(self) -> str | None:
        """Return an id that changes whenever the vectors would, or None if the model is missing."""

    @abstractmethod
    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """Return a vector for each text, as rows. This may be called from several threads."""

    def missing(self) -> str | None:
        """Describe for the user what `fetch` would get, or return None if nothing is missing."""
        return None

    def fetch(self) -> None:  # noqa: B027
        """Get the model. This is never called inside a hook."""
