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
from munshi.cli.root import Bundled, Root, help_

_ABOUT = """One local memory for every AI coding agent.

Munshi records your sessions, learns your rules and decisions from them, and tells your agents the
ones that matter. Each thing that it has learnt is called a belief.

To watch it work without changing anything, run `munshi demo`.
"""

_EVERYDAY = {
    "install": "Connect your coding agents, and import their past sessions.",
    "status": "See what Munshi has recorded and learnt in this project.",
    "monitor": "Watch and correct the memory in your browser.",
    "search": "Search past sessions and beliefs.",
    "beliefs": "List the rules, decisions and facts that Munshi has learnt.",
    "remember": "Save a rule, a decision or a fact.",
    "forget": "Stop telling agents a belief.",
    "review": "Accept or reject the changes that wait for your approval.",
    "doctor": "Check that everything works, and see how to fix what does not.",
}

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
        help_,
    ],
    "For agents": [
        processes.hook,
        Bundled("mcp", help="Serve the memory's tools over MCP, on standard input and output."),
        Bundled("tool", help="Call one of the memory's tools, as an agent would."),
        Bundled("http", help="Show the address and the tokens of the local HTTP API."),
    ],
    "Add to the memory": [write.log, write.remember, write.todo, write.dream],
    "Look things up": [read.recall, read.search, read.sessions, told.told, told.unhelpful],
    "See and correct beliefs": [*beliefs.COMMANDS, maintenance.purge],
    "Approve changes": [
        review.inbox,
        review.accept,
        review.reject,
        review.review,
        review.set_aside,
    ],
    "Back up and repair": [
        history.replay,
        history.rebuild,
        maintenance.verify,
        maintenance.backup,
        maintenance.restore,
    ],
    "Check that it works": [
        health.status,
        Bundled("doctor", help="Prove that each part works, and say how to mend what does not."),
        Bundled("audit", help="Show what was recorded, told and spent lately, with a verdict."),
        health.report,
        Bundled("monitor", help="Open a live page of the memory in your browser."),
        health.evaluate,
    ],
    "Import, export and sync": [exchange.import_, exchange.export, sync.sync],
}

main = Root("munshi", _EVERYDAY, _SECTIONS, help=_ABOUT)
click.version_option(package_name="munshi", message="munshi %(version)s")(main)
