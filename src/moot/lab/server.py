"""Serves the lab."""

import errno
import socket

import uvicorn

from moot.errors import UsageError
from moot.lab.app import create_app

USUAL_PORT = 8642
_LOOPBACK = ("127.0.0.1", "localhost")


def listen(host: str, port: int | None) -> socket.socket:
    """Without a port, the usual one, so that shared links work; if it is taken, any."""
    if host in ("", "0.0.0.0"):
        raise UsageError("--host must be the name or address that visitors will type")
    try:
        return socket.create_server((host, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return listen(host, 0)
        raise UsageError(
            f"can't listen on {host}: {error.strerror}; choose another --port or --host"
        ) from error


def make_server(host: str) -> uvicorn.Server:
    app = create_app(_LOOPBACK if host in _LOOPBACK else [host])
    return _Server(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none"))


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Hang up on every visitor, which stops their jobs, instead of waiting for the ducks."""
        for connection in self.server_state.connections:
            connection.transport.abort()
        await super().shutdown(sockets)
