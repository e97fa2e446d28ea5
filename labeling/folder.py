"""A campaign's output folder, which one command at a time may change."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..core import InputError
from ..core.files import read_json, stamp, write_json
from .dataset import CSV, FORMAT_VERSION, PARQUET, write_dataset
from .rows import complete
from .runs import open_run, run_folders
from .summary import Summary

MANIFEST = "dataset.json"


@dataclass
class DatasetFolder:
    path: Path
    manifest: dict[str, Any]

    @property
    def drafts(self) -> Path:
        """Runs are recorded here, and move to runs/ in one step once they are whole."""
        return self.path / ".unfinished"

    @property
    def runs(self) -> Path:
        return self.path / "runs"

    def run_name(self, scenario: str, index: int) -> str:
        return f"{scenario}-{index:04d}-{self.manifest['id']}"

    def enlist(self, scenarios: dict[str, dict[str, Any]]) -> None:
        """Note each scenario's `fingerprint` and `seed`; refuse one that has changed since it ran here."""
        known = self.manifest["scenarios"]
        for name, described in scenarios.items():
            if known.get(name, described) != described and any(
                self.runs.glob(f"{name}-[0-9]*-{self.manifest['id']}")
            ):
                raise InputError(
                    f"holds runs of a different scenario '{name}'; use another folder or another name",
                    self.path,
                )
        known.update(scenarios)
        write_json(self.path / MANIFEST, self.manifest)
        self.runs.mkdir(exist_ok=True)

    def write_tables(self) -> Summary:
        return write_dataset(self.path, {key: self.manifest[key] for key in ("id", "scenarios")})


@contextmanager
def claim(path: Path) -> Iterator[DatasetFolder]:
    if path.exists() and not path.is_dir():
        raise InputError("this is a file; the output needs a folder", path)
    is_new = not (path / MANIFEST).exists()
    for name in (PARQUET, CSV, "runs") if is_new else ():
        if (path / name).exists():
            raise InputError(
                f"holds '{name}' but no {MANIFEST}, so it would be overwritten; use another folder", path
            )
    made = [folder for folder in (path, *path.parents) if not folder.exists()]
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / ".lock", blocking=False).acquire()
    except Timeout:
        raise InputError("another tcplab command is using this folder; wait for it to end", path) from None
    with lock:
        if (path / MANIFEST).exists():
            folder = DatasetFolder(path, read_json(path / MANIFEST, "dataset", FORMAT_VERSION))
        else:
            folder = DatasetFolder(
                path, stamp("dataset", FORMAT_VERSION) | {"id": secrets.token_hex(4), "scenarios": {}}
            )
        shutil.rmtree(folder.drafts, ignore_errors=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder.drafts, ignore_errors=True)
            ours = [path / name for name in (MANIFEST, PARQUET, CSV, ".lock", "runs")]
            hand_to_caller(*made, *ours, *folder.runs.rglob("*"))


def hand_to_caller(*paths: Path) -> None:
    """Under sudo, what we wrote belongs to the user who called it."""
    if "SUDO_UID" in os.environ and os.geteuid() == 0:
        for path in filter(Path.exists, paths):
            os.lchown(path, int(os.environ["SUDO_UID"]), int(os.environ.get("SUDO_GID", -1)))


def relabel(dataset: str | PathLike[str], progress: Callable[[int, int], None] | None = None) -> Summary:
    """Compute truth, periods, scores and labels again from the stored runs, and rewrite the tables."""
    if not Path(dataset, MANIFEST).is_file():
        raise InputError(f"not the output of 'tcplab run': it has no {MANIFEST}", dataset)
    with claim(Path(dataset)) as folder:
        folders = run_folders(dataset)
        for done, run in enumerate(folders, start=1):
            complete(open_run(run))
            if progress:
                progress(done, len(folders))
        return folder.write_tables()
