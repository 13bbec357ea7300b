"""Settings: `WEIBO_MOOD_*` variables over the workspace's weibo-mood.toml. Flags beat both."""

import tomllib
from typing import Any

from pydantic import Field, ValidationError
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from weibo_mood.crawl_settings import CrawlSettings
from weibo_mood.errors import InputError
from weibo_mood.text_settings import TextSettings
from weibo_mood.workspace import Workspace


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="WEIBO_MOOD_", env_nested_delimiter="__", extra="forbid"
    )

    variants: list[str] = ["bert-textcnn"]
    encoder: str | None = None
    recipe: str | None = None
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


def describe_invalid(error: ValidationError) -> str:
    """Name each bad key without echoing its value, which may be a secret."""
    unknown = {"extra_forbidden", "unexpected_keyword_argument"}
    return " ".join(
        f"{'.'.join(map(str, problem['loc']))}: "
        f"{'there is no such setting' if problem['type'] in unknown else problem['msg']}."
        for problem in error.errors()
    )
