"""A campaign's output folder, which one command at a time may change."""

import errno
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..core import InputError, TcplabError
from ..core.files import read_json, stamp, write_json
from .dataset import CSV, FORMAT_VERSION, PARQUET, write_dataset
from .rows import complete
from .runs import RECORD, Run, open_run, run_folders
from .summary import Summary

MANIFEST = "dataset.json"
_UNFINISHED, _LOCK = ".unfinished", ".lock"
_FULL = (errno.ENOSPC, errno.EDQUOT)

Progress = Callable[[int, int], None]


@dataclass
class DatasetFolder:
    path: Path
    manifest: dict[str, Any]
    _command: str = field(default_factory=lambda: secrets.token_hex(4))

    @property
    def drafts(self) -> Path:
        """Runs are recorded here. Each command has its own, which a killed one's last writes cannot reach."""
        return self.path / _UNFINISHED / self._command

    @property
    def runs(self) -> Path:
        return self.path / "runs"

    def run_name(self, scenario: str, index: int) -> str:
        return f"{scenario}-{index:04d}-{self.manifest['id']}"

    def holds(self, run: str) -> bool:
        return (self.runs / run / RECORD).exists()

    def keep(self, run: Run) -> None:
        """Move a whole run from the drafts to runs/, in one step."""
        hand_to_caller(run.folder, *run.folder.iterdir())
        shutil.rmtree(self.runs / run.name, ignore_errors=True)  # what is left of one that was half deleted
        run.folder.rename(self.runs / run.name)

    def enlist(self, scenarios: dict[str, dict[str, Any]]) -> None:
        """Note each scenario's `fingerprint` and `seed`; refuse one that has changed since it ran here."""
        known = self.manifest["scenarios"]
        # Some file systems would take the runs of 'Test' for those of 'test'.
        spellings = {name.casefold(): name for name in known}
        for name, described in scenarios.items():
            earlier = spellings.get(name.casefold(), name)
            if earlier in known and (earlier, known[earlier]) != (name, described):
                if self._has_runs_of(earlier):
                    raise InputError(
                        f"holds runs of '{earlier}' as it was before a change; "
                        "use another folder, or give the scenario another name",
                        self.path,
                    )
                del known[earlier]
        known.update(scenarios)
        self._save_manifest()
        for folder in (self.runs, self.drafts):
            folder.mkdir(parents=True, exist_ok=True)
        hand_to_caller(self.runs, self.drafts.parent)

    def relabel(self, keep_captures: bool = True, progress: Progress | None = None) -> None:
        self.manifest["relabelling"] = True
        self._save_manifest()
        folders = run_folders(self.path)
        for done, folder in enumerate(folders, start=1):
            run = open_run(folder)
            run.check_captures()
            complete(run)
            for unwanted in (*folder.glob(".draft-*"), *(() if keep_captures else run.captures.values())):
                unwanted.unlink()
            hand_to_caller(*folder.iterdir())
            if progress:
                progress(done, len(folders))
        del self.manifest["relabelling"]
        self._save_manifest()

    def write_tables(self) -> Summary:
        if self.manifest.get("relabelling"):  # it was cut short, and old rows must not mix with new ones
            self.relabel()
        return write_dataset(self.path, {key: self.manifest[key] for key in ("id", "scenarios")})

    def _has_runs_of(self, scenario: str) -> bool:
        pattern = re.compile(rf"{re.escape(scenario)}-\d+-{self.manifest['id']}")
        return any(pattern.fullmatch(folder.name) for folder in self.runs.glob("*"))

    def _save_manifest(self) -> None:
        write_json(self.path / MANIFEST, self.manifest)
        hand_to_caller(self.path / MANIFEST)


@contextmanager
def claim(path: Path) -> Iterator[DatasetFolder]:
    made = [folder for folder in (path, *path.parents) if not folder.exists()]
    _refuse_foreign(path)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path / _LOCK, blocking=False).acquire()
    except Timeout:
        raise InputError("another tcplab command is using this folder; wait for it to end", path) from None
    except (PermissionError, NotADirectoryError) as error:
        raise InputError(f"cannot write here: {error.strerror}", path) from None
    with lock:
        hand_to_caller(*made, path / _LOCK)
        folder = DatasetFolder(path, _read_manifest(path / MANIFEST))
        _clear_drafts(path)
        try:
            yield folder
        except (OSError, TcplabError) as error:
            # The engine's errors arrive as text.
            if not any(os.strerror(code) in str(error) for code in _FULL):
                raise
            raise TcplabError(
                f"{path}: the disk is full; finished runs are kept, and once there is room the same command "
                "does the rest"
            ) from None
        finally:
            _clear_drafts(path)
            hand_to_caller(path / PARQUET, path / CSV)


def _refuse_foreign(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise InputError("this is a file; the output needs a folder", path)
    # The manifest is written before these, so it is looked for after them.
    found = [name for name in (PARQUET, CSV, "runs") if (path / name).exists()]
    if found and not (path / MANIFEST).exists():
        raise InputError(
            f"holds '{found[0]}' but no {MANIFEST}, so it would be overwritten; use another folder", path
        )


def _read_manifest(file: Path) -> dict[str, Any]:
    if not file.exists():
        return stamp("dataset", FORMAT_VERSION) | {"id": secrets.token_hex(4), "scenarios": {}}
    manifest = read_json(file, "dataset", FORMAT_VERSION)
    if not re.fullmatch(r"\w+", str(manifest.get("id", ""))) or not isinstance(
        manifest.get("scenarios"), dict
    ):
        raise InputError("this dataset is damaged: it lacks its 'id' or its 'scenarios'", file)
    return manifest


def _clear_drafts(path: Path) -> None:
    shutil.rmtree(path / _UNFINISHED, ignore_errors=True)
    for name in (MANIFEST, PARQUET, CSV):
        for draft in path.glob(f".draft-*-{name}"):
            draft.unlink()


def hand_to_caller(*paths: Path) -> None:
    """Under sudo, what we wrote belongs to the user who called it."""
    if "SUDO_UID" in os.environ and os.geteuid() == 0:
        for path in filter(Path.exists, paths):
            os.lchown(path, int(os.environ["SUDO_UID"]), int(os.environ.get("SUDO_GID", -1)))


def relabel(
    dataset: str | PathLike[str], progress: Progress | None = None, *, keep_captures: bool = True
) -> Summary:
    """Compute truth, periods, scores and labels again from the stored runs, and rewrite the tables.

    Without `keep_captures`, each run's captures are deleted once they are scored.
    """
    if not Path(dataset, MANIFEST).is_file():
        raise InputError(f"not the output of 'tcplab run': it has no {MANIFEST}", dataset)
    with claim(Path(dataset)) as folder:
        if not run_folders(dataset):  # the tables may be all that is left
            raise InputError("holds no finished run to relabel; the tables are as they were", folder.runs)
        folder.relabel(keep_captures, progress)
        return folder.write_tables()
