"""The different names under which producers report one dataset."""

import re
from collections.abc import Mapping

from headwater.model.catalog.names import AssetName, dataset_name

# The usual scheme comes first.
_SAME_SCHEMES = (("s3", "s3a", "s3n"), ("gs", "gcs"), ("abfss", "abfs"), ("wasbs", "wasb"))
_OBJECT_STORES = {scheme: same for same in _SAME_SCHEMES for scheme in same}
FILE_SYSTEMS = {*_OBJECT_STORES, "file", "hdfs", "viewfs", "dbfs", "oss", "adl"}
_USUAL_SCHEMES = {"postgresql": "postgres"} | {scheme: same[0] for scheme, same in _OBJECT_STORES.items()}
_PARTITION = re.compile(r"[\w.-]+=[^=]*")
_PART_FILE = re.compile(r"\*.*|part-.*|\d+_\d+.*")
_QUOTES = re.compile(r'["`\[\]]')


def _scheme(name: AssetName) -> str:
    return name.namespace.partition(":")[0].lower()


def spellings_of(name: AssetName) -> list[AssetName]:
    """Return the ways to name a path in an object store, the usual one first. Any other dataset has none."""
    schemes, bucket = _OBJECT_STORES.get(_scheme(name), ()), name.namespace.partition("://")[2]
    key = name.name.strip("/")
    paths = (key, f"/{key}", f"{key}/", f"/{key}/") if key else ("/",)
    return [dataset_name(path, f"{scheme}://{bucket}") for scheme in schemes if bucket for path in paths]


def partitioned_folder(name: AssetName) -> AssetName | None:
    """Return the folder that a path such as `/sales/day=1` is a partition of, or None if it is no partition.

    Only the end of the path counts: `/tenant=a/sales` and `/tenant=a/staff` are two datasets.
    """
    if "=" not in name.name or _scheme(name) not in FILE_SYSTEMS:
        return None
    parts = name.name.rstrip("/").split("/")
    if _PART_FILE.fullmatch(parts[-1]) and not _PARTITION.fullmatch(parts[-1]):
        parts.pop()
    depth = len(parts)
    while parts and _PARTITION.fullmatch(parts[-1]):
        parts.pop()
    return dataset_name("/".join(parts), name.namespace) if any(parts) and len(parts) < depth else None


def _plain(name: AssetName) -> tuple[str, str]:
    """Return a namespace and a name without what producers are known to vary."""
    scheme = _scheme(name)
    namespace = _USUAL_SCHEMES.get(scheme, scheme) + name.namespace[len(scheme) :].rstrip("/").lower()
    if scheme in FILE_SYSTEMS:
        return namespace, "/" + name.name.strip("/")
    return namespace, _QUOTES.sub("", name.name).casefold()


def folders_around(name: AssetName) -> list[AssetName]:
    """Return a path and the folders above it, nearest first, each in one spelling. Any other dataset has none."""
    if _scheme(name) not in FILE_SYSTEMS:
        return []
    namespace, path = _plain(name)
    parts = path.split("/")
    return [dataset_name("/".join(parts[:end]) or "/", namespace) for end in range(len(parts), 0, -1)]


def folder_spellings(folder: AssetName) -> list[AssetName]:
    """Return the names under which a folder, as `folders_around` spells it, may be stored."""
    paths = (folder.name, f"{folder.name}/")
    return spellings_of(folder) or [dataset_name(path, folder.namespace) for path in paths]


class ListedNames:
    """Finds which of an event's datasets its column lineage means, when that spells the name another way."""

    def __init__(self, listed: Mapping[AssetName, AssetName]) -> None:
        """`listed` gives the dataset for each name that the event has for one."""
        self._listed = listed
        self._by_last_part: dict[tuple[str, str], list[tuple[str, AssetName]]] = {}
        for name, dataset in listed.items():
            namespace, plain = _plain(name)
            self._by_last_part.setdefault((namespace, plain.rpartition(".")[2]), []).append((plain, dataset))

    def meant_by(self, name: AssetName) -> AssetName:
        """Return the only listed dataset that fits `name`, or else `name` itself."""
        if name in self._listed:
            return self._listed[name]
        namespace, plain = _plain(name)
        near = self._by_last_part.get((namespace, plain.rpartition(".")[2]), ())
        fitting = {dataset for other, dataset in near if other == plain} or {
            dataset for other, dataset in near if other.endswith(f".{plain}") or plain.endswith(f".{other}")
        }
        return fitting.pop() if len(fitting) == 1 else name
