"""What checking whole folders should have covered, and did not."""

from __future__ import annotations

import os
import re

from ..config.settings import PerFile, Settings
from ..jobs import Job
from .discovery import is_excluded


def empty_folders(folders: list[str], graphs: list[str], settings: Settings) -> list[str]:
    asked = [folder for folder in folders if not (settings.force_exclude and is_excluded(folder, settings))]
    return [folder for folder in asked if not any(_is_within(path, folder) for path in graphs)]


def lapsed_tables(folders: list[str], jobs: list[Job], settings: Settings) -> list[PerFile]:
    """Tables with sizes whose files would lie in these folders, but are not there: a model may have been renamed."""
    used = {table.pattern for job in jobs for table in job.tables}
    lapsed = []
    for table in settings.per_file:
        literal_folder = os.path.dirname(re.split(r"[*?\[]", table.pattern)[0].lstrip("/"))
        home = os.path.join(os.path.dirname(settings.config or ""), literal_folder)
        if any(table.inputs) and table.pattern not in used and any(_is_within(home, folder) for folder in folders):
            lapsed.append(table)
    return lapsed


def _is_within(path: str, folder: str) -> bool:
    return os.path.join(os.path.abspath(path), "").startswith(os.path.join(os.path.abspath(folder), ""))
