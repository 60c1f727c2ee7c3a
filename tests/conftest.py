"""Every test gets a scope of its own, in which it can make dims, and has the rules' conduct watched."""

import pytest
from support.conduct import watch

from gkcheck.rules.algebra.scope import Scope


@pytest.fixture(autouse=True)
def scope():
    with Scope() as entered:
        yield entered


@pytest.fixture(autouse=True)
def conduct():
    with pytest.MonkeyPatch.context() as patch:
        complaints = watch(patch)
        yield
    assert not complaints
