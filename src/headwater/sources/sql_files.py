"""Finding the SQL files of a folder."""

import os
from collections.abc import Collection
from pathlib import Path, PurePath

from headwater.model.errors import HeadwaterError


def is_hidden(within: PurePath) -> bool:
    """Whether a path within a folder leads through a name that begins with a dot."""
    return any(part.startswith(".") for part in within.parts)


def is_sql(within: PurePath, endings: Collection[str] = (".sql",)) -> bool:
    return within.suffix.lower() in endings and not is_hidden(within)


def walk(folder: Path, *, skip_unreadable: bool = False) -> list[Path]:
    """List the files and links in and below a folder, as paths within it. Hidden folders are not entered."""

    def refuse(error: OSError) -> None:
        raise HeadwaterError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.")

    found = []
    for parent, folders, files in os.walk(folder, onerror=None if skip_unreadable else refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        links = [name for name in folders if Path(parent, name).is_symlink()]
        within = Path(parent).relative_to(folder)
        found += [within / name for name in (*files, *links)]
    return sorted(found)


def path_text(path: PurePath) -> str:
    """A path as text that can be stored and printed, even if the file's name is not UTF-8."""
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def work_tree_of(path: Path) -> Path | None:
    """The top of the git work tree that a resolved path lies in."""
    return next((folder for folder in (path, *path.parents) if (folder / ".git").exists()), None)
