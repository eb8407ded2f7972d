"""Which PostgreSQL is chosen. The installations are scripts that only tell their version."""

import sys

import pytest

from headwater.model.errors import UnavailableError
from headwater.store.embedded import binaries, find_binaries
from headwater.store.embedded.system_user import SystemUser

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses shell scripts")


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "on-path/bin"))
    monkeypatch.setattr(binaries, "_INSTALLATIONS", ((str(tmp_path), "pgsql-*/bin"),))
    monkeypatch.setattr(binaries, "choose_system_user", lambda data: SystemUser())

    def install(name, version, share="share"):
        folder = tmp_path / name / "bin"
        folder.mkdir(parents=True)
        for program in ("postgres", "initdb"):
            (folder / program).write_text(f"#!/bin/sh\necho '{program} (PostgreSQL) {version}'\n")
            (folder / program).chmod(0o755)
        if share:
            (folder.parent / share / "extension").mkdir(parents=True)
            (folder.parent / share / "extension/pg_trgm.control").touch()
        return folder

    return install


def home_of_version(folder, major):
    (folder / "postgres/data").mkdir(parents=True)
    (folder / "postgres/data/PG_VERSION").write_text(f"{major}\n")
    return folder


def test_the_path_comes_first_then_the_newest_installation_then_the_wheel(install):
    assert find_binaries().folder == binaries.wheel_folder()
    install("pgsql-15", "15.2")
    newest = install("pgsql-17", "17beta1")
    assert find_binaries().folder == newest
    on_path = install("on-path", "16.4 (Homebrew)", share="share/postgresql@16")
    assert find_binaries().folder == on_path


def test_an_old_or_incomplete_installation_is_passed_over(install):
    install("on-path", "14.9")
    install("pgsql-16", "16.1", share=None)
    (install("pgsql-17", "17.1") / "initdb").unlink()
    assert find_binaries().folder == binaries.wheel_folder()


def test_a_data_folder_gets_its_own_major_version(install, tmp_path):
    install("on-path", "17.1")
    own = install("pgsql-15", "15.2")
    assert find_binaries(home_of_version(tmp_path / "home", 15)).folder == own


def test_a_missing_major_version_is_named_with_what_was_found(install, tmp_path):
    install("on-path", "17.1")
    with pytest.raises(UnavailableError, match=r"(?s)needs PostgreSQL 16.*on-path/bin holds PostgreSQL 17"):
        find_binaries(home_of_version(tmp_path / "home", 16))


def test_a_named_folder_wins_and_is_never_replaced_by_another(install, tmp_path):
    install("on-path", "17.1")
    named = install("named", "16.1")
    assert find_binaries(binaries=named).folder == find_binaries(binaries=named.parent).folder == named
    with pytest.raises(UnavailableError, match=r"HEADWATER_POSTGRES_BIN.*16, while the database needs 17"):
        find_binaries(major=17, binaries=named)
    with pytest.raises(UnavailableError, match="has no postgres program"):
        find_binaries(binaries=tmp_path / "absent")


def test_a_missing_program_is_named(install):
    with pytest.raises(UnavailableError, match="has no pg_dump"):
        find_binaries(binaries=install("named", "16.1")).program("pg_dump")
