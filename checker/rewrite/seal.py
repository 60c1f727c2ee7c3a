"""Marks a copy of a model, so that a later run can tell that it may write over it."""

from __future__ import annotations

import os
from contextlib import suppress
from hashlib import sha256
from mmap import mmap
from urllib.parse import quote, unquote_to_bytes

import onnx

from ..readers.onnx.fields import EntryField, ModelField
from ..readers.wire import Message

# A copy ends in two metadata entries: its model's path from the copy, under the key of its kind, and a digest of every
# byte before it.
ANNOTATED = "gkcheck.annotated_from"
REPAIRED = "gkcheck.repaired_from"
DIGEST_KEY = "gkcheck.sha256"
DIGEST_LENGTH = 64


def origin_of_copy(content: mmap, path: str, kind: str) -> str | None:
    """The path of the model that this file is such a copy of, or "" if it was given as bytes.

    None for any other file, and for a copy that was edited since: that is somebody's work.
    """
    if DIGEST_KEY.encode() not in content[-2 * DIGEST_LENGTH :]:
        return None
    data = memoryview(content[:])
    if _digest(data[:-DIGEST_LENGTH]) != data[-DIGEST_LENGTH:]:
        return None
    entries = Message((data,)).messages(ModelField.METADATA_PROPS)
    metadata = {entry.text(EntryField.KEY): entry.text(EntryField.VALUE) for entry in entries}
    if kind not in metadata:
        return None
    origin = os.fsdecode(unquote_to_bytes(metadata[kind]))
    return origin and os.path.join(_real_folder(path), origin)


def unseal(model: onnx.ModelProto) -> None:
    for entry in list(model.metadata_props):
        if entry.key in (ANNOTATED, REPAIRED, DIGEST_KEY):
            model.metadata_props.remove(entry)


def seal_for(body: bytes, kind: str, source: str | bytes, destination: str) -> bytes:
    """What to write after a serialised model. Protobuf merges messages that follow each other."""
    origin = ""
    if isinstance(source, str):
        folder, name = os.path.split(source)
        origin = os.path.join(os.path.realpath(folder), name)
        with suppress(ValueError):  # It is on another drive.
            origin = os.path.relpath(origin, _real_folder(destination))
    seal = onnx.ModelProto()
    seal.metadata_props.add(key=kind, value=quote(os.fsencode(origin.replace(os.sep, "/"))))
    seal.metadata_props.add(key=DIGEST_KEY, value="0" * DIGEST_LENGTH)
    entries: bytes = seal.SerializeToString()[:-DIGEST_LENGTH]
    return entries + _digest(body, entries)


def _digest(*pieces: bytes | memoryview) -> bytes:
    digest = sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest().encode()


def _real_folder(path: str) -> str:
    return os.path.dirname(os.path.realpath(path))
