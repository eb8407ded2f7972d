"""Reading the two sides of a review from folders and from git."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from headwater import GitRef, HeadwaterError, Review
from headwater.public.review.paths import read_sides
from headwater.public.review.sides import checked_inputs
from tests.cli.review.folders import commit, git, write

MANIFEST = '{"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json"}}'


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    return Path()


def sides(base, head, encoding=None, catalog=None):
    return read_sides(checked_inputs(base, head, None, None, encoding, catalog, None))


def texts(definitions):
    return {definition.key: definition.script.sql for definition in definitions}


def notices(read):
    return "\n".join(read.finish(Review()).notices)


def test_files_are_matched_by_their_path_within_the_folder_and_named_by_one_that_opens(here):
    write(here / "old", {"a.sql": "1", "x/b.SQL": "2", "gone.sql": "3", ".hidden/c.sql": "4", "d.txt": "5"})
    write(here / "new", {"a.sql": "1", "x/b.SQL": "6", "manifest.json": '{"name": "a web app"}'})
    read = sides("old", "new")
    assert texts(read.base) == {"a.sql": "1", "gone.sql": "3", "x/b.SQL": "2"}
    assert [found.script.origin for found in read.head] == ["new/a.sql", "new/x/b.SQL"]
    assert [found.script.origin for found in read.base] == ["new/a.sql", "old/gone.sql", "old/x/b.SQL"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_line_ends_and_encodings_are_no_edits(here, encoding):
    write(here / "old", {"a.sql": "SELECT 'é'\nFROM t\n"})
    write(here / "new", {"a.sql": "SELECT 'é'\r\nFROM t\r\n".encode(encoding)})
    read = sides("old", "new")
    assert read.base == read.head


def test_an_encoding_holds_for_the_commit_too(here):
    commit(here, {"a.sql": "SELECT 'ě'".encode("cp1250")})
    write(here, {"a.sql": "SELECT 'č'".encode("cp1250")})
    read = sides(GitRef("HEAD"), ".", "cp1250")
    assert (texts(read.base), texts(read.head)) == ({"a.sql": "SELECT 'ě'"}, {"a.sql": "SELECT 'č'"})


@pytest.mark.parametrize(
    ("base", "head", "message"),
    [
        ("missing", "sql", "There is no file or folder missing"),
        ("", "sql", "The base must be a path"),
        ("sql", None, "The head must be a path"),
        ("x" * 5000, "sql", "File name too long"),
        ("empty", "empty", "There is no .sql file in empty"),
        ("sql/a.sql", "sql", "Compare two folders, or two files"),
        ("sql", "dbt", "dbt is a dbt project and sql is not"),
        ("dbt/target/manifest.json", "sql/a.sql", "manifest.json is a dbt project and sql/a.sql is not"),
        ("dbt/target", "uncompiled", "uncompiled is a dbt project without a manifest. Run `dbt compile`"),
        ("sql", "uncompiled/models", "uncompiled/models/m.sql is a dbt model"),
        (GitRef("HEAD"), "uncompiled", "no commit holds compiled"),
        (GitRef("HEAD"), "sql", "Git finds no repository"),
        ("sql", "binary", "binary/a.sql has a NUL character on line 1"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_compared_is_refused_with_its_fix(here, base, head, message):
    write(here / "empty", {})
    write(
        here,
        {"sql/a.sql": "SELECT 1", "dbt/target/manifest.json": MANIFEST, "binary/a.sql": "SELECT 1 \0 + 2"},
    )
    write(
        here / "uncompiled", {"dbt_project.yml": "", "models/m.sql": "-- It's\nSELECT * FROM {{ ref('a') }}"}
    )
    with pytest.raises(HeadwaterError, match=message):
        sides(base, head)


def test_braces_in_comments_and_strings_do_not_make_a_dbt_model(here):
    sql = "-- was {{ ref('a') }}\n/* {{ config() }}\n*/ SELECT '{{ source(1) }}', '{{1,2}}' FROM a"
    assert texts(sides(write(here / "old", {}), write(here / "new", {"a.sql": sql})).head) == {"a.sql": sql}


def test_a_catalog_is_refused_for_plain_sql(here):
    with pytest.raises(HeadwaterError, match="goes with dbt manifests"):
        sides(write(here, {"a.sql": "1"}), here, catalog="catalog.json")


def test_a_commit_is_read_whatever_its_files_are_called_and_nothing_is_touched(here, monkeypatch):
    names = ["a b.sql", 'q"*.sql', "new\nline.sql", "-x/:(top)é.sql", os.fsdecode(b"\xff.sql"), "empty.sql"]
    files = {name: "" if name == "empty.sql" else f"old {number}\n\n" for number, name in enumerate(names)}
    commit(
        here, {f"[s]ql/{name}": text for name, text in files.items()} | {"sql/other.sql": "no", "b.sql": "no"}
    )
    write(
        here / "[s]ql",
        {"a b.sql": "edited", "untracked.sql": "new", "built/x.sql": "no", ".gitignore": "built"},
    )
    (here / "[s]ql/empty.sql").unlink()
    before = {path: path.stat().st_mtime_ns for path in here.rglob("*")}

    started, run = [], subprocess.run
    monkeypatch.setattr(
        subprocess, "run", lambda command, **more: started.append(command) or run(command, **more)
    )
    read = sides(GitRef("main"), "[s]ql")

    expected = {name.replace("\udcff", "\\xff"): text for name, text in files.items()}
    assert texts(read.base) == expected
    del expected["empty.sql"]
    assert texts(read.head) == expected | {"a b.sql": "edited", "untracked.sql": "new"}
    assert sum("cat-file" in command for command in started) == 1
    assert {path: path.stat().st_mtime_ns for path in here.rglob("*")} == before


def test_a_subfolder_a_single_file_and_a_hook_find_their_commit(here, monkeypatch):
    commit(here, {"db/sql/a.sql": "old", "db/schema.ddl": "old"})
    write(here, {"db/sql/a.sql": "new", "db/schema.ddl": "new"})
    monkeypatch.setenv("GIT_DIR", ".git")
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert texts(sides(GitRef("HEAD"), "db/schema.ddl").base) == {"schema.ddl": "old"}
    monkeypatch.chdir("db/sql")
    read = sides(GitRef("HEAD"), ".")
    assert (texts(read.base), read.head[0].script.origin) == ({"a.sql": "old"}, "a.sql")
    # The engine tells a migration by its folders.
    assert read.base[0].file == read.head[0].file == Path("a.sql").absolute().as_posix()


def test_links_are_followed_as_the_commit_has_them(here):
    write(here, {"outside.sql": "outside", "repo/shared/real.sql": "old", "repo/sql/a.sql": "a"})
    links = {"in.sql": "../shared/real.sql", "out.sql": "../../outside.sql", "more": "../shared"}
    for name, target in (links | {"dangling.sql": "nowhere", "loop.sql": "loop.sql"}).items():
        (here / "repo/sql" / name).symlink_to(target)
    commit(here / "repo", {})
    write(here, {"repo/shared/real.sql": "new"})
    read = sides(GitRef("HEAD"), "repo/sql")
    assert texts(read.base) == {"a.sql": "a", "in.sql": "old", "out.sql": "outside"}
    assert texts(read.head) == {"a.sql": "a", "in.sql": "new", "out.sql": "outside"}
    assert notices(read) == "repo/sql/more is a link to a folder, so no SQL in it was read."


def test_a_folder_may_be_new_or_removed_but_not_both(here):
    commit(here, {"removed/a.sql": "1"})
    shutil.rmtree("removed")
    write(here, {"new/a.sql": "2"})
    assert (
        notices(sides(GitRef("HEAD"), "new")) == "There is no SQL in new at HEAD, so all of it counts as new."
    )
    removed = sides(GitRef("HEAD"), "removed")
    assert (texts(removed.base), removed.head) == ({"a.sql": "1"}, [])
    with pytest.raises(HeadwaterError, match=r"no \.sql file in mistyped at HEAD, nor in mistyped"):
        sides(GitRef("HEAD"), "mistyped")


def test_what_a_sparse_checkout_leaves_out_is_not_removed(here):
    commit(here, {"in/a.sql": "a", "out/b.sql": "old"})
    commit(here, {"out/b.sql": "new"})
    git(here, "sparse-checkout", "set", "in")
    assert not (here / "out").exists()
    read = sides(GitRef("HEAD^"), ".")
    assert [texts(side)["out/b.sql"] for side in (read.base, read.head)] == ["old", "new"]


def test_other_usual_endings_of_sql_are_read_too(here):
    commit(here, {"a.pkb": "old", "b.ddl": "same", "c.py": "no"})
    write(here, {"a.pkb": "new"})
    read = sides(GitRef("HEAD"), ".")
    assert texts(read.base) == {"a.pkb": "old", "b.ddl": "same"}
    assert texts(read.head) == {"a.pkb": "new", "b.ddl": "same"}


def test_the_base_is_the_ref_itself_unless_dots_ask_for_the_merge_base(here):
    commit(here, {"a.sql": "forked"})
    git(here, "branch", "feature")
    commit(here, {"a.sql": "moved on"})
    git(here, "switch", "feature")
    itself, merge_base = sides(GitRef("main"), "."), sides(GitRef("main..."), ".")
    assert texts(itself.base) == {"a.sql": "moved on"}
    assert "main has commits that HEAD lacks" in notices(itself)
    assert (texts(merge_base.base), notices(merge_base)) == ({"a.sql": "forked"}, "")


@pytest.mark.parametrize(
    "ref", ["", "--all", "-h", "^HEAD", "mian", "HEAD:a.sql", "HEAD..HEAD", "a\0b", "..."]
)
def test_what_is_no_commit_is_refused(here, ref):
    commit(here, {"a.sql": "1"})
    with pytest.raises(HeadwaterError, match=r"is not a git ref|knows no commit"):
        sides(GitRef(ref), ".")


def test_a_shallow_clone_works_as_deep_as_it_goes_and_then_says_so(here):
    for number in "123":
        commit(here / "origin", {"a.sql": number})
    git(here, "clone", "--depth=2", (here / "origin").resolve().as_uri(), "clone")
    assert texts(sides(GitRef("HEAD^"), "clone").base) == {"a.sql": "2"}
    with pytest.raises(HeadwaterError, match="This clone is shallow"):
        sides(GitRef("HEAD~2"), "clone")


def test_without_git_the_error_says_so(here, monkeypatch):
    monkeypatch.setenv("PATH", str(here.resolve()))
    with pytest.raises(HeadwaterError, match="needs git"):
        sides(GitRef("HEAD"), ".")
