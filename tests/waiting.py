import time

import httpx


def eventually(probe, seconds=180):
    """The first true value that `probe` gives. A refused connection counts as not yet."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if value := probe():
                return value
        except httpx.TransportError:
            pass
        time.sleep(0.25)
    raise AssertionError(f"{probe} never came true")


def post(url, body):
    """Prefect answers 503 while its SQLite file is busy, and expects to be asked again."""

    def answered():
        reply = httpx.post(url, json=body, timeout=60)
        return reply.status_code != httpx.codes.SERVICE_UNAVAILABLE and reply

    return eventually(answered).raise_for_status().json()
