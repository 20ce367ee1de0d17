"""From vectors to points on a plane, so that what means the same lies close together."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from munshi import terms

Matrix = NDArray[np.float32]

_WORD_BUCKETS = 256
_LANDMARKS = 150
_ROUNDS = 160
_MAX_PAIRS = 50_000
_FLATTENING = 0.82  # Of a galaxy's height, so that it looks like a disc seen at an angle.


def by_words(texts: Sequence[str]) -> Matrix:
    """Return vectors for use without a model: texts are alike if they share words."""
    rows = np.zeros((len(texts), _WORD_BUCKETS), np.float32)
    for row, text in zip(rows, texts, strict=True):
        for term in terms(text) or [text]:
            row[zlib.crc32(term.encode()) % _WORD_BUCKETS] = 1
    return _unit(rows)


class Map:
    """The layout of one galaxy, about a unit in radius.

    t-SNE costs the square of its input, so it lays out only a sample, the landmarks. Any other
    vector goes beside the landmarks most like it, which also lets a star arrive and move no other.
    """

    def __init__(self, vectors: Matrix) -> None:
        self.size = len(vectors)
        self.middle: Matrix = vectors.mean(axis=0)
        chosen = np.linspace(0, self.size - 1, min(self.size, _LANDMARKS)).astype(int)
        self._landmarks = _unit(vectors[chosen] - self.middle * 0.5)
        self._points = _disc(_tsne(self._landmarks))
        self._scatter = np.random.default_rng(0).normal(size=(vectors.shape[1], 2))

    def place(self, vectors: Matrix) -> Matrix:
        """Return a point for each vector, near the landmarks that are most like it."""
        centred = _unit(vectors - self.middle * 0.5)
        likeness = centred @ self._landmarks.T
        weights = np.exp(24 * (likeness - likeness.max(axis=1, keepdims=True)))
        weights /= weights.sum(axis=1, keepdims=True)
        # What sets a vector apart from its landmarks moves it off them, always in the same way.
        apart = (centred - weights @ self._landmarks) @ self._scatter
        room = 0.1 if self.size > _LANDMARKS else 0.2
        return np.asarray((weights @ self._points + apart * room) * (1, _FLATTENING), np.float32)


def separate(new: Matrix, fixed: Matrix, gap: float) -> Matrix:
    """Nudge new points until each is about `gap` from every other, so that each can be clicked."""
    points = new + np.random.default_rng(len(fixed)).normal(0, gap / 4, new.shape)
    if len(new) * (len(new) + len(fixed)) <= _MAX_PAIRS:
        for _ in range(12):
            away = points[:, None] - np.concatenate([points, fixed])
            distances = np.maximum(np.linalg.norm(away, axis=2, keepdims=True), 1e-9)
            points += (away / distances * np.maximum(gap - distances, 0)).sum(axis=1) / 2
    return points.astype(np.float32)


def arrange(middles: Matrix, radii: Matrix) -> Matrix:
    """Return the galaxies' centres: largest first, each in a free spot near the most similar."""
    centres = np.zeros((len(radii), 2), np.float32)
    likeness = _unit(middles) @ _unit(middles).T
    turns = np.linspace(0.35, 0.35 + 2 * np.pi, 24, endpoint=False)
    ring = np.stack([np.cos(turns), np.sin(turns)], axis=1)
    order = np.argsort(-radii, kind="stable")
    for count, galaxy in enumerate(order[1:], 1):
        placed = order[:count]
        clear = (radii[placed] + radii[galaxy]) * 1.22
        spots = (centres[placed, None] + ring * clear[:, None, None] * 1.001).reshape(-1, 2)
        gaps = np.linalg.norm(spots[:, None] - centres[placed], axis=2)
        from_most_similar = gaps[:, likeness[galaxy, placed].argmax()]
        sprawl = np.linalg.norm((spots - centres[placed].mean(axis=0)) * (0.6, 1), axis=1)
        cost = np.where((gaps >= clear).all(axis=1), 0.4 * from_most_similar + sprawl, np.inf)
        centres[galaxy] = spots[cost.argmin()]
    return centres


def _tsne(vectors: Matrix) -> Matrix:
    count = len(vectors)
    points = np.random.default_rng(0).normal(0, 1e-2, (count, 2)).astype(np.float32)
    if count < 3:
        return points
    # Each point is drawn to its few nearest, the more the nearer they rank.
    ranks = np.argsort(np.argsort(-(vectors @ vectors.T), axis=1), axis=1)
    drawn = np.exp(-ranks / max(1.0, count**0.5 / 3)).astype(np.float32)
    np.fill_diagonal(drawn, 0)
    drawn = (drawn + drawn.T) / (2 * drawn.sum())
    speed = np.zeros_like(points)
    for step in range(_ROUNDS):
        lengths = (points**2).sum(axis=1)
        near = 1 / (1 + np.maximum(lengths[:, None] + lengths - 2 * points @ points.T, 0))
        np.fill_diagonal(near, 0)
        exaggeration = 4 if step < _ROUNDS // 4 else 1
        pull = (exaggeration * drawn - near / near.sum()) * near
        speed = 0.8 * speed + count / 4 * (pull @ points - pull.sum(axis=1)[:, None] * points)
        points += speed
    return points


def _disc(points: Matrix) -> Matrix:
    """Keep each point's direction from the middle, and even out the distances within a unit."""
    centred = points - points.mean(axis=0)
    distances = np.linalg.norm(centred, axis=1)
    even = np.sqrt((np.argsort(np.argsort(distances)) + 0.5) / len(points))
    reach = 0.45 * (even + distances / max(float(distances.max()), 1e-9))
    spread: Matrix = _unit(centred) * reach[:, None]
    return spread


def _unit(rows: Matrix) -> Matrix:
    lengths: Matrix = np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-9)
    return rows / lengths
