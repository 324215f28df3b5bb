"""What lies between a seat and its server: certificates, proxies and kept connections."""

import asyncio
import gzip
import json
import socket
import ssl
import threading

import pytest
import trustme

from moot.models import http
from moot.models.base import SeatError, Usage
from support.models import REVIEW, ask, request, seat
from support.server import Response, Server, chat_completion

TEXT = json.dumps(REVIEW)


def seated(url):
    return seat({"KEY": "fake"}, model="openai:m", base_url=url, api_key_env="KEY")


@pytest.fixture
def secure(tmp_path):
    """An HTTPS server for this machine and for model.invalid, and its authority's file."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "model.invalid").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    class Secure(Server):
        def get_request(self):
            connection, address = super().get_request()
            return context.wrap_socket(connection, server_side=True), address

    server = Secure(lambda _: chat_completion(TEXT))
    yield server, str(tmp_path / "ca.pem")
    server.close()


def test_an_unknown_certificate_gets_nothing_until_its_authority_is_named(secure, monkeypatch):
    server, authority = secure
    model = seated(server.url.replace("http", "https"))
    for file in ("", "/no/such/file"):
        monkeypatch.setenv("SSL_CERT_FILE", file)
        with pytest.raises(SeatError, match="SSL_CERT_FILE") as caught:
            ask(model)
        assert (caught.value.retry, caught.value.usage, server.received) == (False, Usage(), [])
    monkeypatch.setenv("SSL_CERT_FILE", authority)
    assert ask(model).text == TEXT


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
def test_plain_http_goes_through_the_proxy_with_its_login(serve, monkeypatch, variable):
    proxy = serve(lambda _: chat_completion(TEXT))
    monkeypatch.setenv(variable, proxy.url.replace("//", "//me:p%40ss@"))
    assert ask(seated("http://model.invalid/v1")).text == TEXT
    assert proxy.received[0].path == "http://model.invalid/v1/chat/completions"
    assert proxy.received[0].headers["proxy-authorization"] == "Basic bWU6cEBzcw=="


@pytest.mark.parametrize("exempt", ["model.invalid:8000", ".invalid", "*"])
def test_a_server_in_no_proxy_gets_no_proxy(monkeypatch, exempt):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:1")
    assert http._proxy_for("http://model.invalid:8000/v1")
    monkeypatch.setenv("NO_PROXY", exempt)
    assert not http._proxy_for("http://model.invalid:8000/v1")


def test_https_is_tunnelled_so_that_the_proxy_reads_nothing(secure, monkeypatch):
    server, authority = secure
    seen = bytearray()

    def pump(source, sink):
        while data := source.recv(65536):
            seen.extend(data)
            sink.sendall(data)

    def tunnel():
        client, _ = listener.accept()
        with client, socket.create_connection(server.server_address) as upstream:
            seen.extend(client.recv(65536))
            client.sendall(b"HTTP/1.1 200 Connection established\r\nRetry-After: 5\r\n\r\n")
            threading.Thread(target=client_side, args=(client, upstream), daemon=True).start()
            pump(upstream, client)

    def client_side(client, upstream):
        try:
            pump(client, upstream)
        except OSError:
            return  # The other side closed first.

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=tunnel, daemon=True).start()
        monkeypatch.setenv("HTTPS_PROXY", f"127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv("SSL_CERT_FILE", authority)
        assert ask(seated("https://model.invalid/v1")).text == TEXT
    assert seen.startswith(b"CONNECT model.invalid:443 ") and b"the change" not in seen


def test_a_bad_proxy_is_named_without_its_login(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "gopher://me:hunter2@127.0.0.1:1")
    with pytest.raises(SeatError, match="check the network, the proxy") as caught:
        ask(seated("https://model.invalid/v1"))
    assert "hunter2" not in str(caught.value)


def test_a_compressed_reply_is_read(serve):
    body = gzip.compress(json.dumps(chat_completion(TEXT)).encode())
    server = serve(lambda _: Response(body, headers={"Content-Encoding": "gzip"}))
    assert ask(seated(server.url)).text == TEXT


def test_a_call_that_dies_on_a_kept_connection_is_not_sent_again_unseen(serve):
    def script(_):
        if len(server.received) > 1:
            raise ConnectionResetError
        return chat_completion(TEXT)

    server = serve(script)
    server.keep_alive, server.handle_error = True, lambda *_: None

    async def twice():
        async with seated(server.url).connect() as call:
            await call(request())
            await call(request())

    with pytest.raises(SeatError, match="broke") as caught:
        asyncio.run(twice())
    assert (caught.value.usage, caught.value.retry) == (None, True)
    assert len({it.port for it in server.received}) == 1 and len(server.received) == 2


def test_a_cancelled_call_hangs_up():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        model = seated(f"http://127.0.0.1:{listener.getsockname()[1]}")
        with pytest.raises(TimeoutError):
            asyncio.run(asyncio.wait_for(model.ask(request()), 0.3))
        connection, _ = listener.accept()
        connection.settimeout(20)
        with connection, connection.makefile("rb") as stream:
            assert b"the change" in stream.read()
