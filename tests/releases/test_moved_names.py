"""Every module of a release still imports, with its public names, members and parameters."""

import ast
import inspect
import pickle
import subprocess
import sys
import warnings
from importlib import import_module
from unittest import mock

import pytest

from headwater.moved_names import MOVED
from tests.releases.checkout import RELEASES, released_source

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def defined_in(body):
    """The public names that statements define, each with its node."""
    for node in body:
        if isinstance(node, (ast.ClassDef, *FUNCTIONS)):
            names = [node.name]
        else:
            targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", ast.Pass())]
            names = [part.id for target in targets for part in ast.walk(target) if isinstance(part, ast.Name)]
        yield from ((name, node) for name in names if name == "__init__" or not name.startswith("_"))


def attributes_set_in(tree):
    return {
        node.attr
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and ast.unparse(node.value) == "self"
    }


def lost_parameters(old_positional, old_keywords, function):
    """The parameters that a function no longer takes by the same name and at the same place."""
    plain = inspect.unwrap(function)
    prefix = f"{plain.__module__.removeprefix('headwater.')}:{plain.__qualname__}"
    now = inspect.signature(function).parameters
    old_names = [MOVED.get(f"{prefix}({name})", name) for name in (*old_positional, *old_keywords)]
    lost = [name for name in old_names if name not in now]
    lost += [old for old, new in zip(old_names[: len(old_positional)], now, strict=False) if old != new]
    variable = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    required = [
        name for name, given in now.items() if given.default is given.empty and given.kind not in variable
    ]
    return lost + [f"requires {name}" for name in required if name not in old_names]


def faults_of_function(node, function):
    if not inspect.isfunction(function):
        # A decorator has made something else of it, such as a property or a GraphQL field.
        return [] if node.decorator_list else ["is not a function"]
    positional = [given.arg for given in (*node.args.posonlyargs, *node.args.args)]
    return lost_parameters(positional, [given.arg for given in node.args.kwonlyargs], function)


def faults_of_class(node, now):
    if not isinstance(now, type):
        return (
            []
            if any("enum" in ast.unparse(decorator) for decorator in node.decorator_list)
            else ["is no class"]
        )
    members = {*dir(now), *vars(now)}
    for base in now.__mro__:
        if base.__module__.startswith("headwater."):
            members |= vars(base).get("__annotations__", {}).keys()
            members |= attributes_set_in(ast.parse(inspect.getsource(sys.modules[base.__module__])))
    old = dict(defined_in(node.body))
    public = {*old, *(name for name in attributes_set_in(node) if not name.startswith("_"))}
    faults = [f"lacks {name}" for name in sorted(public - members)]
    for name in sorted(old.keys() & members):
        if isinstance(old[name], FUNCTIONS) and inspect.isfunction(
            method := inspect.getattr_static(now, name, None)
        ):
            faults += (f"{name}({fault})" for fault in faults_of_function(old[name], method))
    if (
        any(ast.unparse(decorator).startswith("dataclass") for decorator in node.decorator_list)
        and not node.bases
    ):
        fields = [
            field.target.id
            for field in node.body
            if isinstance(field, ast.AnnAssign) and "init=False" not in ast.unparse(field)
        ]
        faults += (f"__init__({fault})" for fault in lost_parameters(["self", *fields], [], now.__init__))
    return faults


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("release", RELEASES)
def test_all_that_a_release_defined_is_still_at_its_old_path(release, tmp_path):
    source = released_source(release, tmp_path) / "src"
    faults, checked = [], 0
    for file in sorted(source.rglob("*.py")):
        path = ".".join(file.relative_to(source).with_suffix("").parts).removesuffix(".__init__")
        module = import_module(path)
        for name, node in defined_in(ast.parse(file.read_text("utf-8")).body):
            checked += 1
            if not hasattr(module, name) or inspect.ismodule(now := getattr(module, name)):
                found = ["is gone"]
            elif isinstance(node, ast.ClassDef):
                found = faults_of_class(node, now)
            else:
                found = faults_of_function(node, now) if isinstance(node, FUNCTIONS) else []
            faults += (f"{path}:{name} {fault}" for fault in found)
    assert checked > 1000
    assert faults == []


def run_python(code):
    """The lines that a new interpreter prints, warnings included."""
    command = [sys.executable, "-W", "default::DeprecationWarning", "-c", code]
    return subprocess.check_output(command, stderr=subprocess.STDOUT, text=True).splitlines()


def test_an_old_path_warns_at_the_line_that_uses_it_and_names_the_new_one():
    assert run_python(
        "import headwater.model.plain\n"
        "from headwater.model.lineage import Report\n"
        "from headwater.model.recent import Recent\n"
        "from headwater.formats.sqlflow.names import *\n"
        "print(Report is headwater.Report, Recent.__name__, vendor_named.__module__)"
    ) == [
        f"<string>:{line}: DeprecationWarning: headwater.{old} is deprecated. Use headwater.{new}."
        for line, old, new in [
            (1, "model.plain", "model.json_values"),
            (2, "model.lineage.Report", "model.lineage.reports.Report"),
            (3, "model.recent", "model.lru"),
            (3, "model.recent.Recent", "model.lru.LruCache"),
            (4, "formats.sqlflow", "importers.sqlflow"),
            (4, "formats.sqlflow.names", "importers.sqlflow.names"),
        ]
    ] + ["True LruCache headwater.importers.sqlflow.names"]


def test_headwater_itself_uses_no_old_path():
    assert run_python(
        "import headwater, importlib, pkgutil\n"
        "for found in pkgutil.walk_packages(headwater.__path__, 'headwater.'): importlib.import_module(found.name)\n"
        "print('imported')"
    ) == ["imported"]


def test_old_attributes_keywords_pickles_and_patches_reach_the_new_names():
    from headwater.model.syncs import sync_cursors
    from headwater.writing.syncs import loading, running

    with pytest.deprecated_call(match="bookmark"):
        made = loading.SyncInput(list, bookmark=dict)
    with pytest.deprecated_call(match="next_cursor"):
        assert made.bookmark is made.next_cursor is dict
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        assert pickle.loads(b"cheadwater.model.bookmarks\nBookmark\n.") is sync_cursors.SyncCursor
        for old, module, name in [
            ("model.bookmarks.Increment", sync_cursors, "IncrementalRead"),
            ("writing.syncs.sync_rows", running, "sync_rows"),
            ("writing.loading.load", loading, "load"),
        ]:
            before = getattr(module, name)
            with mock.patch(f"headwater.{old}", "patched"):
                assert getattr(module, name) == "patched"
            assert getattr(module, name) is before
            with pytest.MonkeyPatch.context() as patches:
                patches.setattr(f"headwater.{old}", "first")
                patches.setattr(f"headwater.{old}", "patched")
                assert getattr(module, name) == "patched"
            assert getattr(module, name) is before


def test_a_name_that_never_existed_is_still_an_error():
    with pytest.raises(ModuleNotFoundError):
        import_module("headwater.model.no_such_module")
    assert not hasattr(import_module("headwater.model.lineage"), "no_such_name")
