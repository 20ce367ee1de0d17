"""One local memory for every AI coding agent.

The public API is listed in `__init__.pyi`. Each name is imported on first use, which keeps the
command line quick to start.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
