import pytest
from onnx import defs

from gkcheck.rules import ML, ONNX
from gkcheck.rules.authoring import registry


@pytest.mark.parametrize(("domain", "first"), [(ONNX, 7), (ML, 1)])
def test_every_operator_has_a_rule_at_every_opset(domain, first):
    own = "" if domain == ONNX else domain
    schemas = [schema for schema in defs.get_all_schemas_with_history() if schema.domain == own]
    versions = {(schema.name, max(schema.since_version, first)) for schema in schemas}
    assert len(versions) > 20
    assert sorted(version for version in versions if registry.find(domain, *version) is None) == []
