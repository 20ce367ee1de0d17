"""Apps that have no hooks, and the system's service manager."""

from collections.abc import Sequence

from munshi import App, hookimpl

munshi_api = 1


@hookimpl
def munshi_apps() -> Sequence[App]:
    from munshi_apps.clients import clients
    from munshi_apps.service import Service

    return [*clients(), Service()]
