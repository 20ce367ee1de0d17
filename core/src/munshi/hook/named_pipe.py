"""The channel to the daemon on Windows: a named pipe that only the store's owner can use.

The daemon admits no other account and no other machine. Any account may take a name that is free,
as it is after a kill, so the client sends nothing until it has seen that the pipe is its own
account's. Like the client, this file can import nothing but the standard library.
"""

import _winapi
import ctypes
import io
import sys
import time

assert sys.platform == "win32"

_POINTER, _NUMBER, _OUT = ctypes.c_void_p, ctypes.c_uint32, ctypes.byref
_security = ctypes.WinDLL("advapi32", use_last_error=True)
_kernel = ctypes.WinDLL("kernel32")

_PREFIX = "\\\\.\\pipe\\munshi-"
_BUFFER, _LENGTH_BYTES = 1 << 16, 8
_REJECT_REMOTE_CLIENTS = 0x8
_IDENTIFY_ONLY = 0x110000  # SECURITY_SQOS_PRESENT and SECURITY_IDENTIFICATION: no impersonation.
_TOKEN_QUERY, _TOKEN_USER, _KERNEL_OBJECT, _OWNER = 0x8, 1, 6, 0x1


class _Attributes(ctypes.Structure):
    _fields_ = (("length", _NUMBER), ("descriptor", _POINTER), ("inherited", ctypes.c_int))


def _check(succeeded: int) -> None:
    if not succeeded:
        raise ctypes.WinError(ctypes.get_last_error())


def _spelt(sid: _POINTER) -> str:
    text = ctypes.c_wchar_p()
    _check(_security.ConvertSidToStringSidW(sid, _OUT(text)))
    try:
        return str(text.value)
    finally:
        _kernel.LocalFree(text)


def account() -> str:
    """Return the security identifier of the account that runs this process."""
    token, user, process = _POINTER(), (_POINTER * 32)(), _POINTER(_winapi.GetCurrentProcess())
    _check(_security.OpenProcessToken(process, _TOKEN_QUERY, _OUT(token)))
    try:
        size = ctypes.sizeof(user)
        _check(_security.GetTokenInformation(token, _TOKEN_USER, user, size, _OUT(_NUMBER())))
        return _spelt(_POINTER(user[0]))
    finally:
        _kernel.CloseHandle(token)


def owner_of(handle: int) -> str:
    """Return the account that owns a pipe. Only an administrator can name another than itself."""
    owner, descriptor = _POINTER(), _POINTER()
    parts = (_OUT(owner), None, None, None, _OUT(descriptor))
    if failure := _security.GetSecurityInfo(_POINTER(handle), _KERNEL_OBJECT, _OWNER, *parts):
        raise ctypes.WinError(failure)
    try:
        return _spelt(owner)
    finally:
        _kernel.LocalFree(descriptor)


def create(name: str, owner: str, *, first: bool) -> int:
    """Make an instance of a pipe that admits only `owner`. The `first` fails if it is taken."""
    descriptor, rules = _POINTER(), f"O:{owner}D:P(A;;FA;;;{owner})"
    parse = _security.ConvertStringSecurityDescriptorToSecurityDescriptorW
    _check(parse(rules, 1, _OUT(descriptor), None))
    attributes = _Attributes(ctypes.sizeof(_Attributes), descriptor, False)
    mode = _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED
    try:
        return _winapi.CreateNamedPipe(
            _PREFIX + name,
            mode | (_winapi.FILE_FLAG_FIRST_PIPE_INSTANCE if first else 0),
            _REJECT_REMOTE_CLIENTS,
            _winapi.PIPE_UNLIMITED_INSTANCES,
            _BUFFER,
            _BUFFER,
            0,
            ctypes.addressof(attributes),
        )
    finally:
        _kernel.LocalFree(descriptor)


class Connection:
    """One end of a pipe, with the methods of a socket that the client and the daemon use.

    A pipe cannot be half closed. So each part is led by its length, and an empty part is the end.
    """

    def __init__(self, handle: int = 0) -> None:
        self._handle, self._seconds = handle, 0.0
        self._received = bytearray()
        self._left = 0  # How much of the current part is still to be returned.

    def settimeout(self, seconds: float) -> None:
        self._seconds = seconds

    def connect(self, address: str) -> None:
        """Open the pipe whose name is in the file `address`."""
        with open(address, "rb") as file:  # noqa: PTH123
            name = _PREFIX + file.read(64).hex()
        deadline = time.monotonic() + self._seconds
        access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
        flags = _winapi.FILE_FLAG_OVERLAPPED | _IDENTIFY_ONLY
        while not self._handle:
            try:
                self._handle = _winapi.CreateFile(
                    name, access, 0, 0, _winapi.OPEN_EXISTING, flags, 0
                )
            except OSError as error:
                if error.winerror != _winapi.ERROR_PIPE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.005)
        if owner_of(self._handle) != account():
            self.close()
            raise PermissionError(f"{name} belongs to another account.")

    def sendall(self, data: bytes) -> None:
        if data:
            self._send(data)

    def shutdown(self, _: int) -> None:
        """Tell the other end that nothing more will be sent."""
        self._send(b"")

    def recv(self, most: int) -> bytes:
        """Return some bytes, or none at the end. Raise if the other end left before the end."""
        deadline = time.monotonic() + self._seconds
        if not self._left:
            self._fill(_LENGTH_BYTES, deadline)
            if not (length := int.from_bytes(self._received[:_LENGTH_BYTES])):
                return b""
            self._left = length
            del self._received[:_LENGTH_BYTES]
        self._fill(1, deadline)
        part = bytes(self._received[: min(most, self._left)])
        del self._received[: len(part)]
        self._left -= len(part)
        return part

    def makefile(self, _: str) -> io.BytesIO:
        """Return all that the other end sends."""
        return io.BytesIO(b"".join(iter(lambda: self.recv(_BUFFER), b"")))

    def close(self) -> None:
        if self._handle:
            _winapi.CloseHandle(self._handle)
            self._handle = 0

    def _send(self, part: bytes) -> None:
        deadline = time.monotonic() + self._seconds
        unsent = memoryview(len(part).to_bytes(_LENGTH_BYTES) + part)
        while unsent:
            writing, _ = _winapi.WriteFile(self._handle, unsent[:_BUFFER], overlapped=True)
            unsent = unsent[_finish(writing, deadline) :]

    def _fill(self, least: int, deadline: float) -> None:
        while len(self._received) < least:
            reading, _ = _winapi.ReadFile(self._handle, _BUFFER, overlapped=True)
            _finish(reading, deadline)
            self._received += reading.getbuffer() or b""


def _finish(transfer: "_winapi.Overlapped", deadline: float) -> int:
    """Wait for a read or a write, and return how many bytes it moved."""
    milliseconds = max(0, round(1000 * (deadline - time.monotonic())))
    if _winapi.WaitForSingleObject(transfer.event, milliseconds) == _winapi.WAIT_TIMEOUT:
        transfer.cancel()
    moved, failure = transfer.GetOverlappedResult(True)  # It may have ended as it was cancelled.
    if failure == _winapi.ERROR_OPERATION_ABORTED:
        raise TimeoutError("the other end of the pipe is silent.")
    return moved
