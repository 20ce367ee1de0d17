"""A pytest plugin that skips, with the reason, a test that needs what this system lacks.

What a test needs is read from its source, and from that of the fixtures and helpers in its file.
"""

import inspect
import re
import sys

import pytest

POSIX_MODULES = ("fcntl", "grp", "pty", "pwd", "resource", "termios")
LINUX = {
    r"/proc/|/dev/(full|shm)|sched_setaffinity|RLIMIT_AS|prlimit": "Linux's own files and limits",
}
POSIX = {
    r"SIG(KILL|STOP|CONT|HUP|INT|TERM|PIPE|ALRM)|killpg|os\.kill\(": "POSIX signals",
    r"os\.fork|preexec_fn|\"fork\"|pass_fds|os\.nice|\.nice\(": "POSIX processes",
    r"chmod|st_mode|umask|gete?uid|chown": "POSIX permissions",
    r"symlink|mkfifo|AF_UNIX|/dev/|os\.p(read|write)": "POSIX's kinds of file",
    r"#!/|/bin/|shell=True|\"(ba|z)?sh\"": "a POSIX shell",
    r"\.mdb\b": "to replace or damage a database that is open",
    r"tzset": "a time zone that a process can change",
    r"hnswlib": "hnswlib, which is left out on Windows",
}
LACKING = {"linux": {}, "win32": LINUX | POSIX}.get(sys.platform, LINUX)


def source_behind(function, fixtures=()):
    """The source of a test, and of whatever it names in its own file, directly or not."""
    module, seen = vars(inspect.getmodule(function)), set()
    sources = [inspect.getsource(function), " ".join(fixtures)]
    for source in sources:
        for name in set(re.findall(r"\w+", source)) & module.keys() - seen:
            seen.add(name)
            value = inspect.unwrap(module[name]) if callable(module[name]) else module[name]
            if isinstance(value, str):
                sources.append(value)
            elif inspect.isfunction(value) and value.__module__ == function.__module__:
                sources.append(inspect.getsource(value))
    return "\n".join(sources)


def lack_of(source, lacking):
    return next((what for signs, what in lacking.items() if re.search(signs, source)), None)


def pytest_collection_modifyitems(items):
    for item in items if LACKING else ():
        if item.path.name == "test_windows.py":
            continue
        if lack := lack_of(source_behind(item.function, item.fixturenames), LACKING):
            item.add_marker(pytest.mark.skip(f"it needs {lack}"))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if report.failed and sys.platform == "win32":
        missing = re.search(r"No module named '(\w+)'", str(report.longrepr))
        if missing and missing[1] in POSIX_MODULES:
            reason = f"Skipped: it needs the POSIX module {missing[1]}"
            report.outcome, report.longrepr = "skipped", (str(collector.path), 1, reason)
    return report
