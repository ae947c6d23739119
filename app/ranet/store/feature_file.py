"""One file of features: safetensors with a checksum, mapped into memory rather than read."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from ranet_core import Snippets
from ranet_core.files import replacing

DTYPES = {"F16": "<f2", "F32": "<f4", "F64": "<f8", "U8": "u1"}
ARRAYS = ("covered", "times", "vectors", "cuts", "thumbnails")


def write_features(path: Path, snippets: Snippets, dtype: type[np.floating]) -> None:
    largest = np.finfo(dtype).max
    arrays = {
        "covered": np.array([snippets.start_seconds, snippets.end_seconds], np.float64),
        "times": snippets.times_seconds.astype(np.float64),
        "vectors": snippets.vectors.clip(-largest, largest).astype(dtype, "C"),
        "cuts": snippets.cuts_seconds.astype(np.float64),
    }
    if snippets.thumbnails is not None:
        arrays["thumbnails"] = np.ascontiguousarray(snippets.thumbnails)
    with replacing(path) as temporary:
        temporary.write_bytes(save(arrays, {"crc32": _checksum(arrays)}))


def map_features(path: Path, verify: bool = True) -> Snippets:
    """Raise ValueError if the file is damaged. It stays open while its vectors are in use."""
    data = np.memmap(path, np.uint8, "c").view(np.ndarray)
    body = 8 + int.from_bytes(data[:8].tobytes(), "little")
    try:
        header = json.loads(data[8:body].tobytes())
        arrays = {
            name: data[body:][slice(*about["data_offsets"])]
            .view(DTYPES[about["dtype"]])
            .reshape(about["shape"])
            for name, about in ((name, header[name]) for name in ARRAYS if name in header)
        }
        if verify and header["__metadata__"]["crc32"] != _checksum(arrays):
            raise ValueError("its checksum is wrong")
        start, end = arrays["covered"].tolist()
        times, cuts = arrays["times"].copy(), arrays["cuts"].copy()
        return Snippets(start, end, times, arrays["vectors"], cuts, arrays.get("thumbnails"))
    except (KeyError, TypeError) as error:
        raise ValueError("its header is wrong") from error


def _checksum(arrays: Mapping[str, np.ndarray]) -> str:
    crc = 0
    for name in filter(arrays.__contains__, ARRAYS):
        crc = zlib.crc32(arrays[name].ravel().view(np.uint8).data, crc)
    return f"{crc:08x}"
