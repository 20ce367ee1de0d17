"""Running the plugins' services, each in a thread, once hooks can be answered."""

import threading
from collections.abc import Callable
from typing import Any

from munshi.caller import Caller
from munshi.daemon.background import BackgroundWork
from munshi.engine import Engine
from munshi.memory import Memory
from munshi.plugins.service import Daemon, Service


class Services:
    """The plugins' services, and the `Daemon` that they share."""

    def __init__(self, engine: Callable[[], Engine], background: BackgroundWork) -> None:
        def memory(mark_active: Callable[[], None]) -> Memory:
            mark_active()
            return Memory(Caller(engine(), None, "user", Memory))

        self._engine = engine
        self._threads: list[threading.Thread] | None = None
        self.daemon = Daemon(
            home=engine().home.path,
            memory=lambda: memory(background.used),
            glance=lambda: memory(background.watched),
            report=lambda event, error: engine().diagnostics.report(event, error),
            routes=lambda: list(engine().plugins.routes.values()),
        )

    def start(self) -> None:
        if self._threads is None:
            services = self._engine().plugins.services.values()
            self._threads = [
                threading.Thread(target=self._run, args=(service,), daemon=True)
                for service in services
            ]
            for thread in self._threads:
                thread.start()

    def state(self) -> dict[str, Any]:
        return dict(self.daemon.state)

    def stop(self) -> None:
        self.daemon.leaving.set()
        for thread in self._threads or ():
            thread.join(3)

    def _run(self, service: Service) -> None:
        with self._engine().diagnostics.guard(f"the {service.name} service failed"):
            service.run(self.daemon)
