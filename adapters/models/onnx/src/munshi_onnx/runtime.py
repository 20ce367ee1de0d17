"""A sentence-transformer model, run on the CPU."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tokenizers
from numpy.typing import NDArray

from munshi import InputError

_MAX_TOKENS = 256


class Model:
    """A tokenizer and its ONNX Runtime session."""

    def __init__(self, weights: Path, tokenizer: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read when the runtime is imported.
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # A second thread takes a third off a long prompt. It must sleep, not spin, between texts.
        options.intra_op_num_threads, options.inter_op_num_threads = min(2, os.cpu_count() or 1), 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 3
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer)).compile()
            self._session = onnxruntime.InferenceSession(
                str(weights), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Both libraries raise bare Exceptions.
            raise InputError(
                f"cannot load the model in {tokenizer.parent}: {error}",
                hint="Delete that folder or replace its files, then run `munshi rebuild vectors`.",
            ) from error
        self._inputs = {node.name for node in self._session.get_inputs()}

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        # One at a time: int8 activations are scaled per batch, so a text's vector would otherwise
        # depend on the others in its batch. With no padding to compute, this is no slower.
        return np.stack([self.run(text).mean(axis=0) for text in texts])

    def run(self, text: str | tuple[str, str]) -> NDArray[np.float32]:
        """Return the model's output for one text, or for a pair of query and passage."""
        cut = tokenizers.Truncation(_MAX_TOKENS)
        encoded = self._tokenizer.encode(text, padding=None, truncation=cut)
        feed = {
            "input_ids": encoded.ids,
            "attention_mask": encoded.attention_mask,
            "token_type_ids": encoded.type_ids,
        }
        arrays = {name: np.array([feed[name]], np.int64) for name in self._inputs}
        output: NDArray[np.float32] = self._session.run(None, arrays)[0][0]
        return output
