"""Disposable views of the log: the contract, catching up, and rebuilding."""
