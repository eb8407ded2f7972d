"""Reading files as a commit has them, through git's plumbing. The work tree and the index are left alone."""

import os
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from headwater.model.errors import HeadwaterError

_LINK = b"120000"
_MERGE_BASE = "..."
# Git sets these for its hooks, where they hold only in the folder that the hook starts in.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


@dataclass(frozen=True, slots=True)
class Repository:
    """A git work tree. The paths that its methods take and return start at its top."""

    top: Path

    @classmethod
    def holding(cls, path: Path) -> "Repository":
        """Find the repository of a resolved path, which need not exist."""
        folder = next(folder for folder in (path, *path.parents) if folder.is_dir())
        found = _git(folder, "rev-parse", "--show-toplevel")
        if found.returncode:
            raise HeadwaterError(
                f"Git finds no repository at {path} ({_complaint(found)}). "
                "Name a folder in a clone, or compare two folders."
            )
        return cls(Path(os.fsdecode(found.stdout.removesuffix(b"\n"))).resolve())

    def commit(self, ref: str) -> str:
        """Return the id of the commit that `ref` names. `REF...` names the merge base of REF and HEAD."""
        name = ref.removesuffix(f"{_MERGE_BASE}HEAD").removesuffix(_MERGE_BASE)
        if not name or name.startswith(("-", "^")) or not name.isprintable():
            raise HeadwaterError(f"{ref!r} is not a git ref. Name a branch, a tag or a commit, such as main.")
        # In two steps, since in a ref such as `:/fix` the suffix would be part of the text to look for.
        named = self._answer("rev-parse", "--verify", "--quiet", name)
        commit = named and self._answer("rev-parse", "--verify", "--quiet", f"{named}^{{commit}}")
        if not commit:
            raise HeadwaterError(f"Git knows no commit {name!r} in {self.top}. {self._how_to_find()}")
        if name == ref:
            return commit
        if merge_base := self._answer("merge-base", commit, "HEAD"):
            return merge_base
        raise HeadwaterError(f"Git finds no commit that {name!r} and HEAD share. {self._how_to_find()}")

    def has_moved_on(self, commit: str) -> bool:
        """Whether a commit is known to have history that HEAD lacks."""
        is_apart = _git(self.top, "merge-base", "--is-ancestor", commit, "HEAD").returncode == 1
        return is_apart and not self._is_shallow()

    def working_paths(self, under: Path) -> tuple[list[Path], set[Path]]:
        """List what git tracks or does not ignore at or below a path. Deleted files may be among it.

        Also returns those of them that a sparse checkout leaves out.
        """
        listing = self._read(
            "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard", "--", under
        )
        tags = {Path(os.fsdecode(entry[2:])): entry[:1] for entry in listing.split(b"\0") if entry}
        return sorted(tags), {path for path, tag in tags.items() if tag == b"S"}

    def files_at(self, commit: str, under: Path, is_wanted: Callable[[Path], bool]) -> dict[Path, bytes]:
        """Read the wanted files at or below a path as a commit has them, following links within that commit."""
        requests = {}
        for entry in filter(None, self._read("ls-tree", "-r", "-z", commit, "--", under).split(b"\0")):
            facts, name = entry.split(b"\t", 1)
            mode, kind, object_id = facts.split()
            if kind != b"blob" or not is_wanted(path := Path(os.fsdecode(name))):
                continue
            if mode == _LINK and b"\n" in name:
                raise HeadwaterError(
                    f"Git cannot follow the link {str(path)!r}. Rename it without a line break."
                )
            requests[path] = commit.encode() + b":" + name if mode == _LINK else object_id
        asked = b"".join(request + b"\n" for request in requests.values())
        answers = BytesIO(self._read("cat-file", "--batch", "--follow-symlinks", stdin=asked))
        contents = {path: self._next_file(answers, path) for path in requests}
        return {path: content for path, content in contents.items() if content is not None}

    def _next_file(self, answers: BytesIO, path: Path) -> bytes | None:
        """Read one answer of `cat-file --batch`. None stands for a link that leads to no file."""
        *_, kind, size = answers.readline().split()
        if not size.isdigit():
            raise HeadwaterError(
                f"The clone in {self.top} lacks the content of {path}. Fetch the commit again."
            )
        content = answers.read(int(size) + 1)[:-1]
        if kind == b"symlink":
            # It leads out of the repository, to a file that has no other version.
            outside = self.top / os.fsdecode(content)
            return outside.read_bytes() if outside.is_file() and os.access(outside, os.R_OK) else None
        return content if kind == b"blob" else None

    def _how_to_find(self) -> str:
        if self._is_shallow():
            return "This clone is shallow: run `git fetch --unshallow`, or raise fetch-depth in actions/checkout."
        return "Check its name, and fetch it if it is only on a remote."

    def _is_shallow(self) -> bool:
        return self._answer("rev-parse", "--is-shallow-repository") == "true"

    def _answer(self, *arguments: str) -> str | None:
        done = _git(self.top, *arguments)
        return None if done.returncode else done.stdout.decode().strip()

    def _read(self, *arguments: str | Path, stdin: bytes = b"") -> bytes:
        done = _git(self.top, *arguments, stdin=stdin)
        if done.returncode:
            raise HeadwaterError(
                f"Git cannot read {self.top} ({_complaint(done)}). Repair it, or clone it again."
            )
        return done.stdout


def _git(folder: Path, *arguments: str | Path, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    command: Sequence[str | Path] = ("git", "--literal-pathspecs", "-C", folder, *arguments)
    try:
        return subprocess.run(command, input=stdin, capture_output=True, env=environment, check=False)
    except OSError as error:
        raise HeadwaterError(
            f"Reading a commit needs git, which cannot be run ({error.strerror}). Install it, or compare two folders."
        ) from None


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return " ".join(done.stderr.decode(errors="replace").removeprefix("fatal: ").split())
