"""Naming this machine. Projects' fingerprints rest on the name, so it must never change."""

import hmac
import platform
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_POWERSHELL = "/mnt/c/Windows/System32/WindowsPowerShell/v1.0/powershell.exe"


@cache
def machine_id() -> str:
    """Return an opaque name for this machine, the same whatever the PATH is."""
    if found := next(filter(None, _system_ids()), None):
        key = re.sub(r"[\x00-\x1f\x7f-\x9f\s]", "", found).encode()
        return hmac.new(key, b"munshi", "sha256").hexdigest()
    return platform.node()  # Containers often have no id.


def _system_ids() -> Iterator[str]:
    """Yield the ids that the operating system keeps, best first. Some may be empty."""
    if sys.platform == "darwin":
        listing = _output("/usr/sbin/ioreg", "-d2", "-c", "IOPlatformExpertDevice")
        yield "".join(re.findall(r'"IOPlatformUUID" = "([^"]*)"', listing))
    elif sys.platform == "win32":
        import winreg

        path = r"SOFTWARE\Microsoft\Cryptography"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
            yield winreg.QueryValueEx(key, "MachineGuid")[0]
    elif sys.platform == "linux":
        yield _text("/var/lib/dbus/machine-id")
        yield _text("/etc/machine-id")
        if "docker" in (groups := _text("/proc/self/cgroup")):
            yield "".join(groups.splitlines()[0].split("/")[2:3])
        mounts = _text("/proc/self/mountinfo")
        yield "".join(re.findall(r"docker/containers/([a-f0-9]+)/hostname", mounts))
        if "microsoft" in platform.release():
            query = "(Get-CimInstance -Class Win32_ComputerSystemProduct).UUID"
            yield _output(_POWERSHELL, "-ExecutionPolicy", "bypass", "-command", query)
    else:
        yield _text("/etc/hostid")
        yield _output("/bin/kenv", "-q", "smbios.system.uuid")


def _text(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace").strip()
    except OSError:
        return ""


def _output(*command: str) -> str:
    import subprocess

    try:
        printed = subprocess.check_output(
            command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
    except (OSError, subprocess.CalledProcessError):
        return ""
    return printed.decode(errors="replace").strip()
