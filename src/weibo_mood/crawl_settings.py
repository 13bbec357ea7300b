"""The `[crawl]` section of the settings."""

from pydantic import BaseModel, ConfigDict


class CrawlSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")
