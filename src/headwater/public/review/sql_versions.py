"""One version of a set of SQL files: a folder or a file, on disk or in a commit."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from headwater.formats.text import read_bytes
from headwater.sources.git import Repository
from headwater.sources.sql_files import is_hidden, is_sql, path_text, walk

# An edit to a file that is not read would pass as safe, so these are more than an import takes from a folder.
_ENDINGS = (
    ".sql",
    ".ddl",
    ".psql",
    ".pgsql",
    ".plsql",
    ".tsql",
    ".hql",
    ".pks",
    ".pkb",
    ".prc",
    ".fnc",
    ".trg",
)


@dataclass(frozen=True, slots=True)
class Version:
    """The files of one side, not yet decoded."""

    path: Path
    """The folder or the file, as the user named it."""
    files: dict[Path, bytes]
    """By path within the folder. That of a single file is empty."""
    notices: tuple[str, ...] = ()
    ref: str | None = None
    """The commit that the files are from, as the user named it."""

    def file(self, within: Path) -> str:
        """The path that a user can open."""
        return path_text(self.path / within)


def on_disk(path: Path) -> Version:
    return _read_folder(path, walk(path)) if path.is_dir() else Version(path, {Path(): read_bytes(path)})


def in_git(path: Path, ref: str) -> tuple[Version, Version]:
    """Read a folder or file as a commit has it, and as the work tree has it without what git ignores."""
    # Unlike Path.resolve, this does not raise for a loop of links.
    resolved = Path(os.path.realpath(path))
    repository = Repository.holding(resolved)
    commit, under = repository.commit(ref), resolved.relative_to(repository.top)

    def is_wanted(file: Path) -> bool:
        return file == under or is_sql(file.relative_to(under), _ENDINGS)

    def read(commit: str, wanted: Callable[[Path], bool]) -> dict[Path, bytes]:
        found = repository.files_at(commit, under, wanted)
        return {file.relative_to(under): content for file, content in found.items()}

    notices: tuple[str, ...] = ()
    if repository.has_moved_on(commit):
        notices = (
            f"{ref} has commits that HEAD lacks, and their edits show here as undone. "
            f"To compare with the merge base, give the ref as {ref}...",
        )
    listed, left_out = repository.working_paths(under)
    if path.is_dir():
        head = _read_folder(path, (file.relative_to(under) for file in listed))
    else:
        head = on_disk(path) if path.exists() else Version(path, {})
    if left_out:
        head = replace(
            head, files=read("HEAD", lambda file: file in left_out and is_wanted(file)) | head.files
        )
    return Version(path, read(commit, is_wanted), notices, ref), head


def _read_folder(folder: Path, entries: Iterable[Path]) -> Version:
    files, notices = {}, []
    for within in entries:
        path = folder / within
        if is_sql(within, _ENDINGS) and path.is_file():
            files[within] = read_bytes(path)
        elif not is_hidden(within) and path.is_dir():
            what = "a link to a folder" if path.is_symlink() else "a git repository of its own"
            notices.append(f"{path_text(path)} is {what}, so no SQL in it was read.")
    return Version(folder, files, tuple(notices))
