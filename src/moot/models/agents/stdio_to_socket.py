"""Joins standard input and output to a Unix socket. An agent starts it as its MCP server."""

import os
import socket
import sys
import threading


def relay(path: str) -> None:
    link = socket.socket(socket.AF_UNIX)
    link.connect(path)

    def send() -> None:
        while data := os.read(0, 2**16):
            link.sendall(data)
        link.shutdown(socket.SHUT_WR)

    threading.Thread(target=send, daemon=True).start()
    while data := link.recv(2**16):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    relay(sys.argv[1])
