import itertools
import socket
import threading
import time
from contextlib import ExitStack, contextmanager

import httpx2
import pytest

from moot.lab import app, duck, server

WALK = {"weights": {"alive": 1}, "seed": 0}
CHAT = {"length_bias": 1, "agreement_bias": 1, "seed": 0}


@contextmanager
def running():
    with server.listen("127.0.0.1", 0) as listener:
        port = listener.getsockname()[1]
        lab = server.make_server("127.0.0.1")
        thread = threading.Thread(target=lab.run, args=([listener],))
        thread.start()
        try:
            with httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client:
                yield client
        finally:
            lab.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def lab():
    with running() as client:
        yield client


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_serves_the_page_under_a_strict_policy(lab):
    page = lab.get("/")
    policy = page.headers["content-security-policy"]
    assert "moot lab" in page.text
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert "javascript" in lab.get("/js/main.js").headers["content-type"]
    assert "--paper" in lab.get("/base.css").text
    assert lab.get("/%2e%2e/app.py").status_code == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Origin": "http://127.0.0.1:{port}"}, 200),
        ({"Host": "localhost:{port}", "Origin": "http://localhost:{port}"}, 200),
        ({"Host": "other.example:{port}", "Origin": "http://other.example:{port}"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_its_own_page_may_start_a_job(lab, headers, status):
    headers = {name: value.format(port=lab.base_url.port) for name, value in headers.items()}
    assert lab.post("/api/chat", json=CHAT, headers=headers).status_code == status


def test_a_link_or_an_image_starts_no_job(lab):
    assert lab.get("/api/duck").is_client_error


@pytest.mark.parametrize(
    ("job", "body", "cause"),
    [
        ("rules", '{"respawn": true, "gamma": 1}', "gamma"),
        ("rules", '{"respawn": true, "gamma": 0.9, "layout": "SF"}', "layout"),
        ("design", '{"task": 3, "weights": {}}', "task"),
        ("design", '{"task": 0, "weights": {"coin": 1e300}}', "coin must be from"),
        ("design", '{"task": 0, "weights": {"coin": NaN}}', "malformed"),
        ("design", '{"task": 2, "weights": {"flag": 5}}', "flag can't be set"),
        ("audit", '{"task": 0, "weights": {"gamma": 1}}', "gamma can't be set"),
        ("duck", '{"weights": {"speed": 21}, "seed": 0}', "speed must be from"),
        ("duck", '{"weights": {}, "seed": -1}', "seed"),
        ("episode", '{"policy": [0], "seed": 0}', "policy"),
        ("chat", '{"comparisons": 1000000}', "comparisons"),
        ("chat", '{"length_bias": 3}', "length_bias"),
        ("chat", "", "truncated"),
        ("design", b'{"task": 0, "weights": {"\xff": 1}}', "UTF-8"),
    ],
)
def test_a_bad_setting_is_refused_by_name(lab, job, body, cause):
    response = lab.post(f"/api/{job}", content=body)
    assert response.status_code == 400 and cause in response.text


def test_a_large_request_is_refused(lab):
    assert lab.post("/api/chat", content=" " * 5000 + "{}").status_code == 413


def test_one_visitors_job_does_not_change_anothers(lab):
    request = {"task": 0, "weights": {"flag": 5, "coin": 1}}
    alone = lab.post("/api/design", json=request).json()
    with lab.stream("POST", "/api/duck", json=WALK):
        lab.post("/api/design", json={"task": 1, "weights": {"flag": 20}})
        assert lab.post("/api/design", json=request).json() == alone


def test_jobs_are_limited_and_stop_when_their_visitors_leave(monkeypatch):
    working = set()

    def endless(training):
        working.add(training.seed)
        try:
            for generation in itertools.count():
                yield generation
                time.sleep(0.01)
        finally:
            working.remove(training.seed)

    def start(seed):
        return lab.stream("POST", "/api/duck", json=WALK | {"seed": seed})

    def has_room():
        with start(9) as response:
            return response.status_code == 200

    monkeypatch.setattr(duck, "retrain", endless)
    with running() as lab:
        with ExitStack() as visitors:
            for seed in range(app.TRAINING_DUCKS):
                visitors.enter_context(start(seed))
            eventually(lambda: len(working) == app.TRAINING_DUCKS)
            assert not has_room()
            assert lab.post("/api/chat", json=CHAT).status_code == 200
        eventually(lambda: not working)
        eventually(has_room)


@pytest.mark.parametrize("host", ["", "0", "0.0.0.0", "two..dots"])
def test_the_lab_needs_a_host_that_visitors_could_type(cli, host):
    result = cli("lab", "--host", host, "--no-browser")
    assert result.code == 2 and "--host" in result.err


def test_a_taken_port_is_an_error_only_if_it_was_asked_for(cli, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = cli("lab", "--port", port, "--no-browser")
        assert result.code == 2 and "another --port" in result.err
        monkeypatch.setattr(server, "USUAL_PORT", port)
        with server.listen("127.0.0.1", None) as listener:
            assert listener.getsockname()[1] != port
