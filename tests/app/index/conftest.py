import pytest

from helpers import write_raw
from ranet import Library


@pytest.fixture
def library(stand_in):
    return Library()


@pytest.fixture
def folder(tmp_path):
    for shade, name in enumerate(("a", "day 2/private", "z")):
        write_raw(tmp_path / "footage" / f"{name}.y4m", 50 * shade + 20)
    return tmp_path / "footage"
