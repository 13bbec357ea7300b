import time


def eventually(probe, seconds=180):
    """The first true value that `probe` gives. A refused connection counts as not yet."""
    import httpx

    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if value := probe():
                return value
        except httpx.TransportError:
            pass
        time.sleep(0.25)
    raise AssertionError(f"{probe} never came true")
