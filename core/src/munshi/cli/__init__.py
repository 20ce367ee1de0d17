"""The command line. A command imports the engine only when it runs, so `--help` is quick."""

import click

from munshi.cli import (
    beliefs,
    completion,
    config,
    exchange,
    health,
    history,
    install,
    maintenance,
    processes,
    read,
    review,
    setup,
    sync,
    told,
    write,
)
from munshi.cli.root import Bundled, Root

_SECTIONS = {
    "Set up": [
        setup.demo,
        install.install,
        install.uninstall,
        config.config,
        setup.project,
        setup.plugins,
        processes.daemon,
        completion.completion,
    ],
    "For agents": [
        processes.hook,
        Bundled("mcp", help="Serve the memory's tools over MCP, on standard input and output."),
        Bundled("tool", help="Call one of the memory's tools, with an agent's standing."),
        Bundled("http", help="Start the daemon, and show its address and token."),
    ],
    "Write": [write.log, write.remember, write.todo, write.dream],
    "Read": [read.recall, read.search, read.sessions, told.told, told.unhelpful],
    "Beliefs": [*beliefs.COMMANDS, maintenance.purge],
    "Review": [review.inbox, review.accept, review.reject, review.review, review.set_aside],
    "History": [
        history.replay,
        history.rebuild,
        maintenance.verify,
        maintenance.backup,
        maintenance.restore,
    ],
    "Health": [
        health.status,
        Bundled("doctor", help="Prove that each part works, and say how to mend what does not."),
        Bundled("audit", help="Show what was recorded, told and spent lately, with a verdict."),
        health.report,
        Bundled("monitor", help="Open a live page of the memory in your browser."),
        health.evaluate,
    ],
    "Exchange": [exchange.import_, exchange.export, sync.sync],
}

main = Root("munshi", _SECTIONS, help="One local memory for every AI coding agent.")
main.epilog = (
    "Start with `munshi demo`, and then `munshi install`. Each command has its own --help."
)
click.version_option(package_name="munshi", message="munshi %(version)s")(main)
