"""Finds a pre-trained encoder's folder: on disk, in the download cache, or on the hub."""

from fnmatch import fnmatch
from pathlib import Path

from weibo_mood.errors import InputError, WeiboMoodError
from weibo_mood.progress import log
from weibo_mood.stages.models.saved import saved_encoder
from weibo_mood.stages.models.starter import NEW_STUDENT, STARTER
from weibo_mood.stages.models.variants import FROM_TEXT

_SECONDS_TO_ANSWER = 10
_SMALL_FILES = ["*.json", "*.txt", "*.model"]
_WEIGHTS = ["model*.safetensors", "pytorch_model*.bin"]
_VOCABULARY = ["tokenizer.json", "vocab.*", "*.model"]
_REMEDY = (
    "Download it elsewhere and name its folder with --encoder, or set HF_ENDPOINT to a mirror. "
    "--variant tfidf-linear needs no download."
)


def is_download(name: str) -> bool:
    """Whether it is one that `locate` finds: a hub name, or a folder saved by transformers."""
    return name not in (STARTER, NEW_STUDENT, *FROM_TEXT) and not saved_encoder(name)


def locate(name: str) -> Path:
    return on_disk(name) or _download(name)


def on_disk(name: str) -> Path | None:
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").exists():
            raise InputError(f"{name} has no config.json. Name a folder saved by transformers.")
        return folder
    if folder.is_absolute() or name.startswith("."):
        raise InputError(f"There is no folder {name}. Check the path given to --encoder.")
    return _cached(name)


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    try:
        config = try_to_load_from_cache(name, "config.json")
    except HFValidationError:
        raise InputError(f"{name} is neither a folder nor a hub name. Check --encoder.") from None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    whole = all(any(any(folder.glob(name)) for name in names) for names in (_WEIGHTS, _VOCABULARY))
    return folder if whole else None


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        published = _published_files(name)
        safe = any(fnmatch(file, _WEIGHTS[0]) for file in published)
        log.info("Downloading %s; later runs use the cached copy.", name)
        # Weights come last, so that their presence in the cache means that all of it is there.
        snapshot_download(name, allow_patterns=_SMALL_FILES, ignore_patterns="*/*")
        return Path(snapshot_download(name, allow_patterns=_WEIGHTS[0 if safe else 1]))
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        cause = str(error).partition("\n")[0] or "no answer"
        raise WeiboMoodError(f"Can't download {name} ({cause}). {_REMEDY}") from error


def _published_files(name: str) -> list[str]:
    from huggingface_hub import model_info

    info = model_info(name, timeout=_SECONDS_TO_ANSWER)
    return [file.rfilename for file in info.siblings or []]
