"""Serves the lab."""

import errno
import os
import socket
from contextlib import suppress

import uvicorn

from moot.errors import UsageError
from moot.lab.app import create_app

USUAL_PORT = 8642
_LOOPBACK = ("127.0.0.1", "localhost")


def listen(host: str, port: int | None) -> socket.socket:
    """Without a port, the usual one, so that shared links work; if it is taken, any."""
    address = (_resolve(host), USUAL_PORT if port is None else port)
    try:
        return socket.create_server(address)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return listen(host, 0)
        raise UsageError(
            f"can't listen on {host}:{address[1]} ({os.strerror(error.errno or 0)}); "
            "choose another --port or --host"
        ) from error


def make_server(host: str) -> uvicorn.Server:
    app = create_app(_LOOPBACK if host in _LOOPBACK else [host])
    return _Server(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none"))


def _resolve(host: str) -> str:
    # 0.0.0.0 is every interface, which has no one name to check the Host header against.
    with suppress(OSError, UnicodeError):
        if (address := socket.gethostbyname(host)) != "0.0.0.0":
            return address
    raise UsageError("--host must be the name or IPv4 address that visitors will type")


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Close every connection, which stops its job, instead of waiting for jobs to end."""
        for connection in self.server_state.connections:
            connection.transport.abort()
        await super().shutdown(sockets)
