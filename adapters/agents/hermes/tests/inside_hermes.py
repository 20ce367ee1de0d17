"""Run by Hermes's own Python: makes the calls given as JSON on its manager, and prints results."""

import json
import sys

from agent.memory_manager import MemoryManager
from plugins.memory import load_memory_provider

manager, provider = MemoryManager(), load_memory_provider("munshi")
results = []
if provider.is_available():
    manager.add_provider(provider)
    for method, arguments, options in json.loads(sys.argv[1]):
        results.append(getattr(manager, method)(*arguments, **options))
        assert manager.flush_pending(60)
    manager.shutdown_all()
print(json.dumps(results))
