import json

import pytest
from golden import GOLDEN, behaviour, built_ins, is_same

from zsre_bench.methods.loading import load


@pytest.mark.parametrize("name", built_ins())
def test_a_built_in_computes_what_its_version_did(name, tiny, demo):
    plugin, expected = built_ins()[name], json.loads(GOLDEN.read_text())[name]
    found = behaviour(plugin, tiny, demo)
    assert found["versions"] == expected["versions"], "Run `make golden`."
    assert is_same(found, expected), "Raise the changed plugin's `version`, and run `make golden`."
    assert load(plugin).version, "Its code was edited. Run `make golden`."
