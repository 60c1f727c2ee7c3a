"""The explanations, the generated pages, and the code in the docs."""

import os
import re
import runpy
import shutil
import subprocess
import sys

import pytest
import yaml
from support.command_line import ROOT, broken, custom, fenced, healthy, put, spawn
from support.models import parse

from gkcheck.cli.command import OPTIONS
from gkcheck.rules.explanations import explain
from gkcheck.rules.findings import RULES

ROW_SCALE, TO_PLANAR, LOOKUP, DENSE, FAST_GELU = fenced("extending.md", "python")
CHECK_EXAMPLE, FIX_EXAMPLE = fenced("python.md", "python")
GENERATOR = runpy.run_path(str(ROOT / ".dev/generate_docs.py"))


@pytest.mark.parametrize("name", sorted(RULES))
def test_each_rule_is_explained_and_its_example_fails(gkcheck, name):
    explanation = explain(RULES[name])
    assert explanation.why and explanation.example and explanation.fix != RULES[name].hint
    assert explanation.summary in gkcheck("--explain", name).out
    if explanation.language == "python":
        put("plugin.py", explanation.example)
        result = spawn(
            put("m.onnx", parse("float[2] x", "y = acme.Mystery (x)", imports=', "acme" : 1')), "--plugin=plugin"
        )
    elif explanation.language == "pbtxt":
        put("served/config.pbtxt", explanation.example)
        result = gkcheck(put("served/1/model.onnx", healthy()))
    else:
        options = explanation.options.replace("docs/examples/", f"{ROOT}/docs/examples/").split()
        result = gkcheck(put("example", explanation.example), *options, "--output-format=concise")
    assert re.search(rf"{RULES[name].severity}\[{name}\]", result.out), result.out


def test_no_text_is_for_a_rule_that_is_gone():
    assert set(re.findall(r"(?m)^## (\S+)$", (ROOT / "rules/data/explanations.md").read_text())) == set(RULES)


def test_the_lists(gkcheck):
    assert [line.split()[0] for line in gkcheck("--list-rules").out.splitlines()] == sorted(RULES)
    listed = {tuple(line.split()[:2]) for line in gkcheck("--list-ops").out.splitlines()}
    assert {("ai.onnx", "Reshape"), ("mindspore", "Tile")} <= listed
    assert "did you mean `fixed-dim`?" in gkcheck("--explain", "fixed_dim").err


@pytest.mark.parametrize("page", GENERATOR["PAGES"])
def test_generated_pages_are_current(page):
    # Other tests register operators, so the page is made in a process of its own.
    code = f"import runpy; print(runpy.run_path({GENERATOR['__file__']!r})['text']({page!r}), end='')"
    text = subprocess.run([sys.executable, "-X", "utf8", "-c", code], capture_output=True, check=True).stdout.decode()
    assert (ROOT / "docs" / page).read_text(encoding="utf-8") == text, "run .dev/generate_docs.py"


def test_every_option_is_documented():
    page = (ROOT / "docs/usage.md").read_text(encoding="utf-8")
    assert [option.opts[0] for option in OPTIONS if f"`{option.opts[0]}" not in page] == []


def test_the_custom_operator():
    assert (ROOT / "docs/examples/acme_ops.py").read_text() == ROW_SCALE
    put("tools/acme_ops.py", ROW_SCALE)
    put("gkcheck.toml", 'plugins = ["tools/acme_ops.py"]')
    good = put("good.onnx", custom("RowScale", "float[N, 8] x, float[N] f", "x, f"))
    result = spawn(good, f"{ROOT}/docs/examples/acme_model.onnxtxt", "--config=gkcheck.toml")
    assert result.rules == ["dim-mismatch"] and "2 nodes checked, 0 unchecked" in result.out


def test_the_custom_operator_keeps_the_items_of_a_batch_apart():
    put("acme_ops.py", ROW_SCALE)
    put("m.onnx", custom("RowScale", "float[N, 8] x, float[N] f", "x, f"))
    assert "each item gives what it gives alone" in spawn("m.onnx", "--plugin=acme_ops", "--batch=1..8").out


def test_the_operator_with_layouts():
    put("planar.py", TO_PLANAR)
    put("m.onnx", custom("ToPlanar", "float[N, 8, 9, 3] x", "x"))
    tensors = spawn("m.onnx", "--plugin=planar", "--shapes", "--output-format=json").files["m.onnx"]["tensors"]
    assert (tensors["x"]["format"], tensors["y"]["format"], tensors["y"]["shape"]) == ("NHWC", "NCHW", ["N", 3, 8, 9])


def test_the_operator_with_indices_lets_each_item_read_its_own_row():
    put("lookup.py", LOOKUP)
    body = "s = Shape (x) n = Gather (s, zero) rows = Range (zero, n, one) y = com.acme.Lookup (x, rows)"
    put("m.onnx", parse("float[N, 8] x", body, "int64 zero = {0}, int64 one = {1}", imports=', "com.acme" : 1'))
    assert "each item gives what it gives alone" in spawn("m.onnx", "--plugin=lookup", "--batch=1..8").out


@pytest.mark.parametrize("rule", ['spelled("", "Mine")', 'spelled("ai.onnx", "Mine")'])
def test_the_default_domain_has_two_names(rule):
    put("mine.py", ROW_SCALE.replace('spelled("com.acme", "RowScale")', rule))
    put("m.onnx", parse("float[2, 8] x, float[3] f", "y = Mine(x, f)"))
    assert spawn("m.onnx", "--plugin=mine").rules == ["dim-mismatch"]


def test_a_string_in_place_of_a_rule_is_blamed_on_its_node():
    put("wrong.py", FAST_GELU.replace("last.size), UNALIGNED", 'last.size), "unaligned"'))
    result = spawn(put("m.onnx", custom("FastGelu")), "--plugin=wrong", "--output-format=concise")
    assert (result.code, "(FastGelu)" in result.out, "takes a Rule" in result.out, "wrong.py" in result.out) == (
        2,
        *[True] * 3,
    )


def test_the_composite():
    put("dense.py", DENSE)
    for size in (5, 6):
        put(f"{size}.onnx", custom("Dense", f"float[N, 4] x, float[4, 5] w, float[{size}] b", "x, w, b"))
    good, bad = spawn(".", "--plugin=dense", "--shapes", "--output-format=json").files.values()
    assert (good["findings"], good["tensors"]["y"]["shape"]) == ([], ["N", 5])
    assert [(finding["rule"], finding["op"]) for finding in bad["findings"]] == [("broadcast", "Dense")]


def test_a_new_rule_by_entry_point():
    put("site/acme.py", FAST_GELU)
    put("site/acme-1.dist-info/METADATA", "Name: acme\nVersion: 1\n")
    put("site/acme-1.dist-info/entry_points.txt", "[gkcheck.plugins]\nacme = acme\n")
    path = os.pathsep.join(["site", *sys.path])
    assert spawn(put("m.onnx", custom("FastGelu")), PYTHONPATH=path).rules == ["acme-unaligned"]
    assert spawn("m.onnx", "--ignore=acme-unaligned", PYTHONPATH=path).code == 0
    assert "16 elements at a time" in spawn("--explain=acme-unaligned", PYTHONPATH=path).out


def test_the_api_example():
    example = runpy.run_path(put("example.py", CHECK_EXAMPLE))["test_the_export_serves_every_batch"]
    put("model.onnx", healthy())
    example()
    put("model.onnx", broken())
    with pytest.raises(AssertionError, match="cannot broadcast"):
        example()


def test_the_repair_example(gkcheck):
    put("model.onnx", parse("float[1, 4] x", "y = Reshape (x, t)", "int64[3] t = {1, 2, 2}"))
    runpy.run_path(put("example.py", FIX_EXAMPLE))
    assert gkcheck("served.onnx", "--batch=1..64").code == 0


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
        text = (page.parent / path if path else page).read_text(encoding="utf-8")
        headings = [re.sub(r"[^\w -]", "", title).lower() for title in re.findall(r"(?m)^#+ (.*)$", text)]
        assert not anchor or anchor in [heading.replace(" ", "-") for heading in headings], path


def test_the_hook_and_the_recipes_run(gkcheck):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    pre_commit, github, gitlab = map(yaml.safe_load, fenced("ci.md", "yaml"))
    assert pre_commit["repos"][0]["hooks"] == [{"id": hook["id"]}]
    assert re.search(hook["files"], put("models/m.onnx", broken()))
    scripts = [step.get("run", "") for step in github["jobs"]["gkcheck"]["steps"]] + gitlab["gkcheck"]["script"]
    commands = re.findall(r"(?m)^gkcheck ([^>|\n]*)", "\n".join([*scripts, f"{hook['entry']} models/m.onnx"]))
    assert [gkcheck(*command.split()).code for command in commands] == [1] * 5


def test_the_readme_shows_what_its_commands_print(gkcheck):
    shutil.copytree(ROOT / "docs/examples", "docs/examples")
    page = (ROOT / "README.md").read_text(encoding="utf-8")
    assert gkcheck("docs/examples/detector.onnxtxt").out in page
    examples = re.findall(r"(?s)\$ gkcheck ([^\n]*)\n(.*?)```", page)
    assert examples
    for command, shown in examples:
        assert gkcheck(*command.split()).out == shown
