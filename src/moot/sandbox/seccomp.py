"""A filter for the system calls that reach past Linux's namespaces."""

import errno
import platform
import struct

from moot.sandbox import SandboxError

# The architecture's audit number, then socket, clone, unshare, add_key, request_key and keyctl.
_CALLS = {
    "x86_64": (0xC000003E, 41, 56, 272, 248, 249, 250),
    "aarch64": (0xC00000B7, 198, 220, 97, 217, 218, 219),
    "riscv64": (0xC00000F3, 198, 220, 97, 217, 218, 219),
}
_IO_URING_SETUP, _CLONE3, _X32_CALLS = 425, 435, 0x40000000
_AF_VSOCK, _CLONE_NEWUSER = 40, 0x10000000
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000


def program() -> bytes:
    """Classic BPF that refuses the user's keyrings, sockets to a hypervisor, and user namespaces.

    io_uring and clone3 could do the same unseen. They seem absent, so libraries do without.
    """
    if (machine := platform.machine()) not in _CALLS:
        raise SandboxError(f"moot has no sandbox for {machine}; set `wrapper` in [run]")
    architecture, socket, clone, unshare, *keyrings = _CALLS[machine]
    absent = (_RETURN, 0, 0, _FAIL | errno.ENOSYS)
    steps = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, architecture), absent]
    steps += [(_LOAD, 0, 0, _NUMBER), (_IF_ANY_BIT, 0, 1, _X32_CALLS), absent]
    for call in (*keyrings, _IO_URING_SETUP, _CLONE3):
        steps += [(_IF_EQUAL, 0, 1, call), absent]
    for call, test, value in (
        (socket, _IF_EQUAL, _AF_VSOCK),
        (clone, _IF_ANY_BIT, _CLONE_NEWUSER),
        (unshare, _IF_ANY_BIT, _CLONE_NEWUSER),
    ):
        steps += [(_IF_EQUAL, 0, 4, call), (_LOAD, 0, 0, _FIRST_ARGUMENT), (test, 0, 1, value)]
        steps += [(_RETURN, 0, 0, _FAIL | errno.EPERM), (_RETURN, 0, 0, _ALLOW)]
    steps.append((_RETURN, 0, 0, _ALLOW))
    return b"".join(struct.pack("HBBI", *step) for step in steps)
