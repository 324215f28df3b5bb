"""`moot lab`: break a reward yourself, in the browser."""

import click

from moot.errors import require_extra


@click.command("lab")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="The port to listen on [default: 8642, or any free one].",
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="To let a class in, the name or IPv4 address by which they reach this machine.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(port: int | None, host: str, no_browser: bool) -> int:
    """Break a reward yourself, on a local web page."""
    require_extra("lab", "starlette", "uvicorn", "mujoco", "gymnasium", "cma", "scipy")
    import threading
    import webbrowser

    from moot.lab.server import listen, make_server

    host = host.lower()  # as browsers send it
    with listen(host, port) as listener:
        server = make_server(host)
        url = f"http://{host}:{listener.getsockname()[1]}/"
        click.echo(url)
        click.echo("The lab is open. Press Ctrl-C to close it.", err=True)
        if not no_browser:
            # A browser in the terminal doesn't return until it is closed.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        server.run([listener])
    return 0
