"""Tells migration files, which run once and in order, from SQL that is run again and again."""

import re
from pathlib import PurePosixPath

_FOLDER = re.compile(r"(?i)(\w+[-_])?migrations|migrat(e|ion)|changelogs?|changesets?|evolutions")
_NUMBERED = re.compile(r"(?i)v?\d")
# Flyway's versions, the up files of golang-migrate, sqlx and Diesel, and names that start with a time to the minute.
_NAME = re.compile(r"V\d[\d._]*__.*|(?i:(\d.*[._-])?up\.sql)|\d{12}.*")
_UNDO_NAME = re.compile(r"U\d[\d._]*__.*|(?i:(v?\d.*[._-])?(down|undo|rollback)\.sql)")
# How goose, sql-migrate, dbmate, MyBatis and Play start the part of a file that undoes the rest.
_UNDO_PART = re.compile(
    r"(?im)^[ \t]*(--|#)[ \t-]*(\+(goose|migrate)[ \t]+down\b|migrate:down\b|//[ \t]*@undo\b|!downs\b)"
)
_UP_PART = re.compile(r"(?im)^[ \t]*(--|#)[ \t-]*(\+(goose|migrate)[ \t]+up\b|migrate:up\b|!ups\b)")


def is_migration(path: str, sql: str) -> bool:
    """Whether a file runs only once. A number in its name is not enough, since pipelines number their steps too."""
    *folders, name = PurePosixPath(path.replace("\\", "/")).parts or ("",)
    is_numbered = _NUMBERED.match(name) or (name == "migration.sql" and folders)
    in_folder = any(_FOLDER.fullmatch(folder) for folder in folders[-2:])
    return bool((is_numbered and in_folder) or _NAME.fullmatch(name) or _UP_PART.search(sql, 0, 2000))


def forward_part(path: str, sql: str) -> str:
    """Return a file's SQL without what undoes a migration."""
    if _UNDO_NAME.fullmatch(PurePosixPath(path).name):
        return ""
    return sql[: found.start()] if (found := _UNDO_PART.search(sql)) else sql
