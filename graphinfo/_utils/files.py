"""Reading a file's text, writing files all or nothing, and the optional packages that parse."""

import gzip
import importlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from .errors import Hint, InputError, TooLargeError

FilePath = str | os.PathLike[str]

RESULT_FORMAT = "graphinfo-result"  # marks every file that holds a saved result
MOST_TEXT_BYTES = 1 << 31


def existing(path: FilePath) -> Path:
    """The path of a file that is there."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"Give the path of a file, not a {type(path).__name__}.")
    file = Path(path).expanduser()
    if not file.exists():
        raise FileNotFoundError(f"There is no file {str(path)!r}.")
    if file.is_dir():
        raise IsADirectoryError(f"{str(path)!r} is a folder, not a file.")
    return file


def read_text(path: Path, encoding: str, most: int = -1) -> str:
    """The text of a plain or gzipped file, or its start, with "\\n" line ends and no BOM."""
    if path.stat().st_size > MOST_TEXT_BYTES:
        raise TooLargeError(
            f"{path.name} is past the limit of {MOST_TEXT_BYTES >> 30} GiB for text. "
            "Save it as Parquet, or as a sparse .npz or .mat file."
        )
    hints = Hint("read Windows text", encoding="cp1252"), Hint("read UTF-16", encoding="utf-16")
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(
            path, "rt", encoding=encoding
        ) as stream:
            text = stream.read(most)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"Line {line:,} of {path.name} is not {encoding} text.", *hints) from None
    except (LookupError, UnicodeError, EOFError, gzip.BadGzipFile) as error:
        raise InputError(f"Cannot read {path.name}: {error}.") from None
    if "\0" in text:
        raise InputError(f"{path.name} is binary, or is not {encoding} text.", *hints)
    return text.removeprefix("\ufeff")


@contextmanager
def parsing(path: Path, kind: str) -> Iterator[None]:
    """Around a library's parser, which can raise nearly anything at a damaged file."""
    try:
        yield
    except (MemoryError, PermissionError):
        raise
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
    """An optional package, or an error that gives the command to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise ImportError(
            f'This needs {module}. In graphinfo\'s folder, run pip install ".[{extra}]".'
        ) from None
