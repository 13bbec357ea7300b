"""Settings: `WEIBO_MOOD_*` variables over the workspace's weibo-mood.toml. Flags beat both."""

import tomllib
from datetime import UTC, datetime
from importlib.resources import files
from typing import Any, Literal
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from weibo_mood.crawl_settings import CrawlSettings
from weibo_mood.durable import replacing
from weibo_mood.errors import InputError
from weibo_mood.text_settings import TextSettings
from weibo_mood.workspace import Workspace


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Topic(Section):
    keyword: str
    dataset: str | None = None
    limit: PositiveInt | None = None
    base_url: str | None = None


class Schedule(Section):
    cron: list[str] = ["0 3 * * *"]
    time_zone: ZoneInfo = ZoneInfo("Asia/Shanghai")

    @field_validator("cron")
    @classmethod
    def _parses(cls, expressions: list[str]) -> list[str]:
        for expression in expressions:
            try:
                CronSim(expression, datetime.now(UTC))
            except CronSimError as error:
                raise ValueError(f"{expression!r} is not a cron expression ({error})") from None
        return expressions

    def next_run(self, after: datetime) -> datetime | None:
        times = (next(CronSim(cron, after.astimezone(self.time_zone)), None) for cron in self.cron)
        return min(filter(None, times), default=None)


class Retrain(Section):
    min_new_labels: PositiveInt = 100
    drift_auc: float = Field(0.8, gt=0.5, le=1)
    distill: bool = False


class Gate(Section):
    min_rows: PositiveInt = 50
    recent_rows: PositiveInt = 100
    confidence: float = Field(0.95, gt=0, lt=1)
    # A challenger this many times cheaper to run need only be no worse, to within the margin.
    much_faster: float = Field(5, gt=1)
    margin: float = Field(0.01, ge=0)


class Servers(Section):
    prefect_port: int = Field(4200, gt=0, lt=65536)
    mlflow_port: int = Field(5000, gt=0, lt=65536)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="WEIBO_MOOD_", env_nested_delimiter="__", extra="forbid"
    )

    variants: list[str] = []
    encoder: str | None = None
    recipe: str | None = None
    label_set: str | None = None
    language: Literal["zh", "en"] = "zh"
    ray_address: str | None = None
    topics: list[Topic] = []
    schedule: Schedule = Schedule()
    retrain: Retrain = Retrain()
    gate: Gate = Gate()
    servers: Servers = Servers()
    train: dict[str, Any] = {}
    text: TextSettings = TextSettings()
    crawl: CrawlSettings = Field(default_factory=CrawlSettings)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # The file's values arrive as arguments, and variables beat them.
        return env_settings, init_settings


def load_settings(workspace: Workspace) -> Settings:
    path = workspace.settings_file
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
        return Settings(**written)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}. Correct the file.") from None
    except SettingsError as error:
        raise InputError(f'{error}. Write a list in a variable as JSON: ["a", "b"].') from None
    except ValidationError as error:
        raise InputError(
            f"{describe_invalid(error)} Correct it in {path} or in its WEIBO_MOOD_ variable."
        ) from None


def write_settings_template(workspace: Workspace) -> None:
    path = workspace.settings_file
    if path.exists():
        raise InputError(f"{path} exists already. Edit it, or remove it to start again.")
    with replacing(path) as temporary:
        temporary.write_bytes(files("weibo_mood").joinpath(path.name).read_bytes())


def describe_invalid(error: ValidationError) -> str:
    """Name each bad key without echoing its value, which may be a secret."""
    unknown = {"extra_forbidden", "unexpected_keyword_argument"}
    return " ".join(
        f"{'.'.join(map(str, problem['loc']))}: "
        f"{'there is no such setting' if problem['type'] in unknown else problem['msg']}."
        for problem in error.errors()
    )
