"""Finding files, writing them all or nothing, and the optional packages that parse them."""

import importlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from .errors import InputError

FilePath = str | os.PathLike[str]

RESULT_FORMAT = "graphinfo-result"  # marks every file that holds a saved result


def existing(path: FilePath) -> Path:
    """Return the path of a file that exists."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"Give the path of a file, not a {type(path).__name__}.")
    file = Path(path).expanduser()
    if not file.exists():
        raise FileNotFoundError(f"There is no file {str(path)!r}.")
    if file.is_dir():
        raise IsADirectoryError(f"{str(path)!r} is a folder, not a file.")
    return file


@contextmanager
def parsing(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a library's parser raises at a damaged file into an `InputError`."""
    try:
        yield
    except (MemoryError, PermissionError):
        raise
    except KeyError as error:
        raise InputError(f"Cannot read {path.name} as {kind}: it lacks {error}.") from error
    except Exception as error:
        raise InputError(f"Cannot read {path.name} as {kind}: {str(error).strip()}") from error


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a stand-in for `path`. What is written there or beside it is moved on success.

    A file that is replaced keeps its permissions, and a symbolic link stays a link.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not tempfile: on Windows, files made in its private folders stay private when they are moved.
    folder = path.parent / f".graphinfo-{uuid.uuid4().hex}"
    folder.mkdir()
    try:
        yield folder / path.name
        for draft in list(folder.iterdir()):
            target = path.with_name(draft.name).resolve()
            if target.exists():
                shutil.copymode(target, draft)
            shutil.move(draft, target)
    finally:
        shutil.rmtree(folder)


def require(module: str, extra: str) -> ModuleType:
    """Return an optional package, or raise an error that gives the command to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise ImportError(
            f'This needs {module}. In graphinfo\'s folder, run pip install ".[{extra}]".'
        ) from None
