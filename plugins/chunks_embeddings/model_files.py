"""Finding a model's files: in a folder, in the hub's cache, or else on the hub."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from clonegraph.errors import InputError, UnavailableError

POOLING = "1_Pooling/config.json"
_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER = ("tokenizer.json", "tokenizer_config.json")
_WANTED = [
    *(*_WEIGHTS, *(f"{name}_data" for name in _WEIGHTS)),
    *(*_TOKENIZER, "config.json", "special_tokens_map.json", POOLING),
]
_LAYOUT = f"{' or '.join(_WEIGHTS)}, with {' and '.join(_TOKENIZER)}"


def locate(name: str, *, download: bool) -> Path:
    """The folder of a complete model. The hub is asked only for one that is not cached."""
    if os.path.isabs(name):
        folder = Path(name)
        if not _is_complete(folder):
            raise UnavailableError(
                f"there is no model in {name}: pass a folder that holds {_LAYOUT}"
            )
        return folder
    cached = _cached(name)
    if cached is not None and _is_complete(cached):
        return cached
    if not download:
        raise UnavailableError(
            f"the model {name} is not cached: run `clonegraph index --embed` to fetch it"
        )
    folder = _downloaded(name)
    if not _is_complete(folder):
        raise UnavailableError(f"the model {name} has no ONNX export: pass one that has {_LAYOUT}")
    return folder


def weights(folder: Path) -> str:
    return next(name for name in _WEIGHTS if os.path.isfile(folder / name))


def _is_complete(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in _WEIGHTS) and all(
        os.path.isfile(folder / name) for name in _TOKENIZER
    )


def _cached(name: str) -> Path | None:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError

    try:
        return Path(snapshot_download(name, allow_patterns=_WANTED, local_files_only=True))
    except HFValidationError as error:
        raise InputError(
            f"{name!r} is neither a folder nor a hub name, such as Xenova/all-MiniLM-L6-v2"
        ) from error
    except OSError:
        return None


def _downloaded(name: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        with _progress_on_a_terminal_only():
            return Path(snapshot_download(name, allow_patterns=_WANTED))
    except Exception as error:  # the hub client passes on those of its HTTP library too
        raise UnavailableError(
            f"the model {name} is not cached and cannot be fetched ({_why(error)}): run this once"
            " where the Hugging Face hub can be reached, or pass --model with a local folder"
        ) from error


@contextmanager
def _progress_on_a_terminal_only() -> Iterator[None]:
    from huggingface_hub.utils.tqdm import (
        are_progress_bars_disabled,
        disable_progress_bars,
        enable_progress_bars,
    )

    with ExitStack() as stack:
        if not (sys.stderr.isatty() or are_progress_bars_disabled()):
            disable_progress_bars()
            stack.callback(enable_progress_bars)
        yield


def _why(error: BaseException) -> str:
    from huggingface_hub import constants

    if constants.HF_HUB_OFFLINE:
        return "HF_HUB_OFFLINE is set"
    cause = error.__cause__ or error
    for failure in (error, cause):
        if status := getattr(getattr(failure, "response", None), "status_code", None):
            return f"the hub answered {status}; check the name"
    return f"{type(cause).__name__}: {' '.join(str(cause).split())}"
