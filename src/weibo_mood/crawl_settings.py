"""The `[crawl]` section of the settings. The cookie itself is never a setting."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field


class CrawlSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    cookie_file: Path | None = None
    # The one origin, besides Weibo and this machine, that a --base-url may send the cookie to.
    cookie_origin: str | None = None
    obey_robots: bool = True
    # Seconds between requests. Unset, it is 10, or 0 for a server on this machine.
    delay: float | None = Field(None, ge=0)
    limit: int = Field(10_000, ge=1)
    search_days: float = Field(7, gt=0, le=10_000)
    # A post younger than this may still gain comments, so a later crawl looks at it again.
    recent_days: float = Field(3, ge=0, le=10_000)
    names: bool = False
    retries: int = Field(5, ge=0, le=20)
    timeout: float = Field(30, gt=0)
    max_reply_mb: int = Field(8, ge=1)
    user_agent: str = Field("Mozilla/5.0 (compatible; weibo-mood)", pattern=r"^[ -~]+$")
