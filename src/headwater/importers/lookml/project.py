"""The files of a LookML project, and which of them each model includes."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from headwater.formats.text import read_text
from headwater.importers.lookml.blocks import UNREAD, Block, FileError, Place
from headwater.importers.lookml.dashboard_files import Entry, parse_dashboards
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import Problem

IMPORTED = "imported_projects"
"""The folder in which Looker shows other projects, and in which Headwater looks for copies of them."""
MAX_FILE_BYTES = 20_000_000

_MANIFEST = "manifest.lkml"
_CONSTANT = re.compile(r"@\{\s*(\w+)\s*\}")
_MAX_CONSTANT_LENGTH = 1_000_000


@dataclass(frozen=True, slots=True)
class Unread:
    """LookML that belongs to the project and could not be read."""

    problem: Problem
    text: str
    """What is known of it: the text of a file that does not parse, or the path in an include."""


@dataclass(frozen=True, slots=True)
class Model:
    """A set of files whose views and explores can refer to each other."""

    name: str
    """Empty for the files that no model includes."""
    connection: str
    files: tuple[str, ...]
    """In the order in which refinements apply."""
    missing: tuple[Unread, ...] = ()
    """The includes that lead to no file."""


@dataclass(slots=True)
class Project:
    name: str
    files: dict[str, Block] = field(default_factory=dict)
    dashboards: dict[str, list[Entry]] = field(default_factory=dict)
    broken: dict[str, Unread] = field(default_factory=dict)
    models: list[Model] = field(default_factory=list)
    constants: dict[str, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def blocks(self, model: Model, kind: str) -> list[Block]:
        return [block for path in model.files if path in self.files for block in self.files[path].all(kind)]


@dataclass(frozen=True, slots=True)
class Texts:
    """A project's files, not yet parsed."""

    folder: str
    """As the user named it."""
    folder_name: str
    files: Mapping[str, str]


def read_texts(folder: Path, encoding: str | None = None) -> Texts:
    files = {}
    for path in _lookml_files(folder):
        # A file that cannot even be decoded ends the import: without its text, no blind spot could stand for it.
        if path.exists() and path.stat().st_size > MAX_FILE_BYTES:
            raise HeadwaterError(
                f"{path} is larger than {MAX_FILE_BYTES // 10**6} MB. Split it into several files."
            )
        files[path.relative_to(folder).as_posix()] = read_text(path, encoding)
    return Texts(str(folder), folder.resolve().name, files)


def parse_project(texts: Texts, name: str | None = None) -> Project:
    project = Project(name or "")
    for path, text in texts.files.items():
        _parse_file(project, path, text)
    if broken := project.broken.get(_MANIFEST):
        raise HeadwaterError(
            f"{Path(texts.folder, _MANIFEST)}: {broken.problem.message} Nothing was imported, since the project's name "
            "and constants are in it."
        )
    manifest = project.files.get(_MANIFEST)
    project.name = name or (manifest and manifest.text("project_name")) or texts.folder_name
    constants = {root: _constants(project, root) for root in {"", *map(_root, project.files)}}
    project.constants = constants[""]
    project.files = {
        path: _with_constants(file, constants[_root(path)])
        for path, file in project.files.items()
        if path != _root(path) + _MANIFEST
    }
    project.broken = {
        path: replace(unread, text=fill_constants(unread.text, constants.get(_root(path), {})))
        for path, unread in project.broken.items()
    }
    _gather_models(project)
    return project


def fill_constants(text: str, constants: Mapping[str, str]) -> str:
    """Replace each `@{name}`, also within a constant's value. One that is not declared stays as it is."""
    for _ in constants:
        filled = _CONSTANT.sub(lambda match: constants.get(match[1], match[0]), text)
        if filled == text or len(filled) > _MAX_CONSTANT_LENGTH:
            break
        text = filled
    return text


def _lookml_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        cause = "is a file" if folder.exists() else "does not exist"
        raise HeadwaterError(f"{folder} {cause}. Name the folder of a LookML project.")
    paths = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix in (".lkml", ".lookml")
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    if not any(path.suffix == ".lkml" for path in paths):
        raise HeadwaterError(f"{folder} holds no .lkml file. Name the folder of a LookML project.")
    return paths


def _parse_file(project: Project, name: str, text: str) -> None:
    # Imported here since lkml is an extra, and `headwater import --help` must work without it.
    from headwater.importers.lookml.parsing import parse_file

    try:
        if name.endswith(".lkml"):
            project.files[name] = parse_file(text, name)
        else:
            project.dashboards[name] = parse_dashboards(text, name)
    except FileError as error:
        message = f"The file does not parse: {error}. Correct it, and import again."
        project.broken[name] = Unread(Place(name, error.line).problem(message), text)
        if name.endswith(".lkml"):
            project.files[name] = _outline(text, name)


def _outline(text: str, file: str) -> Block:
    """The includes, the connection and the names of the views and explores in a file that does not parse."""
    text = re.sub(r"(?m)^[ \t]*#.*", "", text)
    values = {key: tuple(re.findall(rf'\b{key}:\s*"([^"\n]*)"', text)) for key in ("include", "connection")}
    children = (
        Block(match[1], match[2], Place(file, text.count("\n", 0, match.start()) + 1), {UNREAD: (text,)})
        for match in re.finditer(r"\b(view|explore):\s*(\+?\w+)", text)
    )
    return Block("file", "", Place(file), values, tuple(children))


def _root(path: str) -> str:
    """The folder of the project that a file belongs to: "" or `imported_projects/NAME/`."""
    match = re.match(rf"{IMPORTED}/[^/]+/", path)
    return match[0] if match else ""


def _constants(project: Project, root: str) -> dict[str, str]:
    own, importing = project.files.get(root + _MANIFEST), project.files.get(_MANIFEST)
    blocks = own.all("constant") if own else []
    for dependency in importing.all("local_dependency", "remote_dependency") if importing else ():
        if root == f"{IMPORTED}/{dependency.name or dependency.text('project')}/":
            blocks += dependency.all("override_constant")
    return {block.name: block.text("value") for block in blocks}


def _with_constants(block: Block, constants: Mapping[str, str]) -> Block:
    if not constants:
        return block
    values = {
        key: tuple(fill_constants(text, constants) for text in texts) for key, texts in block.values.items()
    }
    children = tuple(_with_constants(child, constants) for child in block.children)
    return replace(block, values=values, children=children)


def _gather_models(project: Project) -> None:
    includes = _Includes(project)
    own = [path for path in project.files if not _root(path)]
    for path in own:
        if path.endswith(".model.lkml"):
            model = includes.model(posixpath.basename(path).removesuffix(".model.lkml"), [path])
            project.models.append(model)
    included = {path for model in project.models for path in model.files}
    connections = {model.connection for model in project.models}
    connection = connections.pop() if len(connections) == 1 else ""
    for group in _without_clashes(
        project, (includes.model("", [path]) for path in own if path not in included)
    ):
        project.models.append(replace(includes.model("", group), connection=connection))


def _without_clashes(project: Project, closures: Iterable[Model]) -> list[list[str]]:
    """Split files into as few groups as keeps two definitions of one name apart. Each comes with its includes."""
    groups: list[tuple[list[str], dict[tuple[str, str], Place]]] = []
    for closure in closures:
        blocks = (block for kind in ("view", "explore") for block in project.blocks(closure, kind))
        names = {(block.kind, block.name): block.place for block in blocks if not block.name.startswith("+")}
        fitting = (
            own for own in groups if all(own[1].get(name, place) == place for name, place in names.items())
        )
        if (group := next(fitting, None)) is None:
            groups.append(group := ([], {}))
        group[0].append(closure.files[-1])
        group[1].update(names)
    return [paths for paths, _ in groups]


class _Includes:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._paths = sorted({*project.files, *project.dashboards, *project.broken})
        self._matched: dict[str, list[str]] = {}

    def model(self, name: str, starts: list[str]) -> Model:
        """Follow the includes. A file comes after those that it includes, and only once."""
        ordered: list[str] = []
        missing: list[Unread] = []
        seen: set[str] = set()
        pending = [(path, False) for path in reversed(starts)]
        while pending:
            path, followed = pending.pop()
            if followed:
                ordered.append(path)
            elif path not in seen:
                seen.add(path)
                pending.append((path, True))
                pending += ((target, False) for target in reversed(self._included_by(path, missing)))
        files = [self._project.files[path] for path in ordered if path in self._project.files]
        connection = next(
            (file.text("connection") for file in reversed(files) if file.text("connection")), ""
        )
        return Model(name, connection, tuple(ordered), tuple(missing))

    def _included_by(self, path: str, missing: list[Unread]) -> list[str]:
        file = self._project.files.get(path)
        found = []
        for pattern in file.texts("include") if file else ():
            matches = self._matches(_from_project_folder(pattern, path))
            # Projects in use also start a path with their own name, as in `/hub/views/orders.view`.
            own = f"/{posixpath.basename(_root(path).rstrip('/')) or self._project.name}/"
            if not matches and pattern.startswith(own):
                matches = self._matches(_root(path) + pattern.removeprefix(own))
            found += matches
            if matches:
                continue
            if pattern.startswith("//"):
                other = pattern[2:].partition("/")[0]
                fix = f"It is in another project: copy that one to {IMPORTED}/{other}/."
            else:
                fix = "Correct the path, or remove the include."
            problem = Place(path).problem(f"The include {pattern!r} matches no file. {fix}")
            if "*" in pattern and not pattern.startswith("//"):
                self._project.problems.append(problem)
            else:
                missing.append(Unread(problem, posixpath.basename(pattern).partition(".")[0]))
        return found

    def _matches(self, pattern: str) -> list[str]:
        if pattern not in self._matched:
            wildcards = {"**/": "(?:[^/]+/)*", "**": ".*", "*": "[^/]*"}
            parts = re.split(r"(\*\*/|\*\*|\*)", re.sub(r"(\*\*/)+", "**/", re.sub(r"\*{3,}", "**", pattern)))
            glob = re.compile(
                "".join(wildcards.get(part, re.escape(part)) for part in parts) + r"(\.lkml|\.lookml)?"
            )
            self._matched[pattern] = [path for path in self._paths if glob.fullmatch(path)]
        return self._matched[pattern]


def _from_project_folder(pattern: str, including: str) -> str:
    if pattern.startswith("//"):
        return f"{IMPORTED}/{pattern[2:]}"
    start = _root(including) if pattern.startswith("/") else posixpath.dirname(including)
    return posixpath.normpath(posixpath.join(start, pattern.lstrip("/")))
