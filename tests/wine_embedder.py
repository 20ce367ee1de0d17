"""The embedder that `.ci/wine` installs, since onnxruntime does not load under its Wine.

`munshi.testing` has a fuller one, but every hook's process would then have to import pytest.
"""

import re
import zlib

from munshi import Embedder, hookimpl

munshi_api = 1
SAME = {"kitten": "cat", "sofa": "couch", "dozes": "napping"}
UNCOUNTED = {"a", "has", "in", "on", "the", "which"}


class Scripted(Embedder):
    name = "scripted"

    def model(self):
        return "scripted-1"

    def embed(self, texts):
        import numpy as np

        rows = np.zeros((len(texts), 256), np.float32)
        for row, text in zip(rows, texts, strict=True):
            for word in set(re.findall(r"\w+", text.lower())) - UNCOUNTED:
                row[zlib.crc32(SAME.get(word, word).encode()) % 256] += 1
        return rows


@hookimpl
def munshi_embedders():
    return [Scripted()]
