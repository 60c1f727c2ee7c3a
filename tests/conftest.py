"""Every test gets a scope of its own, in which it can make dims."""

import pytest

from gkcheck.rules.algebra.scope import Scope


@pytest.fixture(autouse=True)
def scope():
    with Scope() as entered:
        yield entered
