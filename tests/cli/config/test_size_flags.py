"""Sizes as users type them for gkcheck, ATC and trtexec. onnxruntime confirms those that fail."""

import shlex

import onnx
import pytest
from support.command_line import ROOT, fenced, healthy, put
from support.forms import blocks, decoder, detector, runs
from support.models import parse


@pytest.fixture
def entry(gkcheck):
    def checked(model, flags):
        return gkcheck(put("m.onnx", model), *shlex.split(flags), "--output-format=json").files["m.onnx"]

    return checked


def alarms(entry):
    return [finding["rule"] for finding in entry["findings"] if finding["severity"] != "note"]


DECODER = "--input_shape='cache:1,-1,4;new:1,-1,4;mask:1,-1,4' --input_format=ND --dynamic_dims "
PROFILE = "--minShapes=x:1x1x4x4 --optShapes=x:2x1x4x4 --maxShapes="
FORMS = {
    "a list": (blocks(), "--dim H=4,8,64", "--dim H=4,6,64"),
    "a relation": (decoder(), "--dim 'past+seq<=16;batch=1..4'", "--dim 'past+seq<=17' --dim batch=1..4"),
    "a range in a shape": (blocks(), "--input-shape x:1~8,1,4,4", "--input-shape x:1,1,4..8,4"),
    "a name in a shape": (blocks(), "--input-shape x:1,1,s,s --dim s=4..16:4", "--input-shape x:1,1,s,s --dim s=4..16"),
    "ATC's range": (blocks(), "--input_shape=x:1~8,1,4,4", "--input_shape=x:1,1,4~8,4"),
    "batch gears": (
        parse("float[n, 2] x", "y = Reshape (x, rows)", "int64[2] rows = {-1, 4}"),
        "--input_shape=x:-1,2 --dynamic_batch_size=2,4,8",
        "--input_shape=x:-1,2 --dynamic_batch_size=2,3,8",
    ),
    "image gears": (
        blocks(),
        "--input_shape=x:1,1,-1,-1 --input_format=NCHW --dynamic_image_size='4,8;16,16'",
        "--input_shape=x:1,1,-1,-1 --dynamic_image_size='4,8;16,18'",
    ),
    "any gears": (decoder(), DECODER + "'8,1,9;1,15,16'", DECODER + "'8,1,9;1,15,9'"),
    "a profile": (blocks(), PROFILE + "x:8x1x4x4", PROFILE + "x:8x1x8x4"),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_passes_and_fails(entry, name):
    model, kept, broken = FORMS[name]
    assert entry(model, kept)["proved"]
    report = entry(model, broken)
    (error,) = (finding for finding in report["findings"] if finding["severity"] == "error")
    assert not report["proved"] and not runs(model, error["fails"]) and runs(model, error["works"])


def test_values(entry):
    assert entry(detector(), "--input-value sr=8000 --dim samples=4")["proved"] == ["samples=4, at sr=8000"]
    assert alarms(entry(detector(), "--input-value sr=16000 --dim samples=4")) == ["reshape-size"]
    assert not runs(detector(), {"x": [4]}, sr=16000)
    flagged = parse(
        "bool[1] flag, float[2] x",
        "y = If (flag) <then_branch = a () => (u) { u = Relu (x) },"
        " else_branch = b () => (v) { v = Concat <axis = 0> (x, x) }>",
    )
    assert entry(flagged, "--input-value flag=false")["outputs"][0]["shape"] == [4]


def test_atc_replaces_a_declared_shape(entry):
    static = blocks("float[1, 1, 4, 4] x")
    assert alarms(entry(static, "--input-shape x:2,1,4,4")) == ["input-shape"]
    assert entry(static, "--input_shape x:2,1,8,8")["outputs"][0]["shape"] == [2, 16, 2, 2]
    assert entry(static, "--input_shape x:-1,1,4,4 --dynamic_batch_size 1,2")["proved"] == ["the gears batch=1,2"]
    assert alarms(entry(static, "--input_shape x:1~2,1,4,4")) == ["input-shape"]


def test_atc_ties_no_axes_by_their_name(entry):
    model = parse("float[n] a, float[n] b, int64 k", "y = Concat <axis = 0> (a, b)")
    assert entry(model, "--input_shape 'a:-1;b:-1;k:' --dynamic_dims '1,2;3,5'")["proved"]
    assert entry(model, "--input_shape 'a:1;b:2'")["passed"]


def test_a_hundred_gears(entry):
    report = entry(decoder(200), DECODER + repr(";".join(f"{past},1,{past + 1}" for past in range(1, 101))))
    assert report["proved"][0].count(";") == 99


def test_atcs_format_is_for_the_inputs_of_its_rank(entry):
    model = parse("float[1, 8, 8, 3] x, float[4, 3, 1, 1] w, float[4] b", "y = Conv (x, w, b)")
    tensors = entry(model, "--input_format=NHWC --shapes")["tensors"]
    assert (tensors["x"]["format"], tensors["b"]["format"]) == ("NHWC", "ND")
    assert entry(healthy(), "--input_format=NCHW")["passed"]


def test_trtexecs_quotes_wildcards_and_scalars(entry):
    model = parse(
        'float[n, 2] "in:0", float[n, 2] "past.0", float[n, 3] "past.1", float s',
        'y = Concat <axis = 1> ("in:0", "past.0", "past.1")',
    )
    shapes = "\"'in:0':{0}x2,past.1:{0}x3,past.*:{0}x2,s:scalar\""
    assert entry(model, f"--minShapes={shapes.format(1)} --maxShapes={shapes.format(8)}")["proved"] == ["n=1..8"]
    assert entry(model, f"--optShapes={shapes.format(3)}")["outputs"][0]["shape"] == [3, 7]


@pytest.mark.parametrize("width", [1, 3])
def test_branches_of_unlike_rank_are_a_warning_under_a_profile(entry, width):
    model = parse(
        "float[n, w] x",
        """size = Shape <start = 1> (x)
        is_one = Equal (size, one)
        y = If (is_one) <then_branch = a () => (u) { u = Squeeze (x, one) },
            else_branch = b () => (v) { v = Relu (x) }>""",
        "int64[1] one = {1}",
    )
    assert alarms(entry(model, f"--optShapes=x:2x{width}")) == ["branch-ranks"]
    assert alarms(entry(model, f"--input-shape=x:2x{width}")) == []
    assert alarms(entry(detector(), "--optShapes=x:8")) == []


def test_a_tensor_past_two_billion_elements_names_the_sizes_that_fit(entry):
    model = parse("float[b, t, 1] x", "keys = Transpose <perm = [0, 2, 1]> (x)\ny = MatMul (x, keys)")
    (warning,) = entry(model, "--minShapes=x:1x1x1 --maxShapes=x:8x20000x1")["findings"]
    batch = max(b for b in range(1, 9) if b * 20000**2 < 2**31)
    tokens = max(t for t in range(1, 20001) if 8 * t * t < 2**31)
    assert warning["rule"] == "large-tensor" and f"b={batch} or at t={tokens}," in warning["notes"][-1]
    assert entry(model, f"--minShapes=x:1x1x1 --maxShapes=x:8x{tokens}x1")["passed"]


def test_the_config_takes_each_form(entry):
    put(
        "gkcheck.toml",
        """[per-file."m.onnx"]
        input-values = { sr = 8000 }
        dims = { samples = "4,6,8" }
        relations = ["samples != 6"]""",
    )
    assert entry(detector(), "")["proved"] == ["samples=4,6,8 with samples != 6, at sr=8000"]
    put(
        "gkcheck.toml",
        """[per-file."m.onnx"]
        compiler = "atc"
        input-shapes = { x = ["1..8", 1, "h", "w"] }
        gears = [{ h = 4, w = 8 }, { h = 8, w = 4 }]""",
    )
    assert entry(blocks("float[N, 1, 4, 4] x"), "")["proved"] == ["the gears h,w=4,8;8,4", "N=1..8"]


@pytest.mark.parametrize("flags", ["--dim past+seq<=16", DECODER + "'8,1,9;1,15,16'"])
def test_a_file_without_those_names_gets_a_note(gkcheck, flags):
    files = gkcheck(
        put("a.onnx", decoder()), put("b.onnx", healthy()), *shlex.split(flags), "--output-format=json"
    ).files
    assert files["a.onnx"]["proved"] and [f["rule"] for f in files["b.onnx"]["findings"]] == ["unused-option"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--dim H=4,,8", "is no size or range"),
        ("--dim H<1", "nothing would be promised"),
        ("--dim h<8", "did you mean `H`"),
        ("--input-shape x:1,1,4..8:4,4", "no step in a range"),
        ("--input-value x", "like sr=16000"),
        ("--input-value x=fast", "is no number"),
        ("--input-value x=1", "only an input of one element"),
        ("--input_shape=z:1", "has no input `z`"),
        ("--input_shape=x:0,1,4,4", "no size of 0"),
        ("--input_shape=x:n,1,4,4", "but not `n`"),
        ("--input_shape=x:1,1,4,4 --input-shape=x:1,1,4,4", "and another from ATC"),
        ("--input_format=x:NCHW", "one format for all inputs"),
        ("--dynamic_batch_size=1,2", "needs an --input_shape with a -1"),
        ("--input_shape=x:-1,1,4,4 --dynamic_batch_size=1,2 --dynamic_dims=1;2", "exclude each other"),
        ("--input_shape=x:-1,1,4~8,4 --dynamic_batch_size=1,2", "beside a range"),
        ("--input_shape=x:-1,1,-1,4 --dynamic_batch_size=1,2", "fills only axis 0"),
        ("--input_shape=x:-1,1,4,4 --dynamic_batch_size=1", "2 to 100 gears"),
        ("--input_shape=x:-1,1,4,4 --dynamic_batch_size=1,2,2", "twice"),
        ("--input_shape=x:-1,1,4,4 --dynamic_batch_size=0,2", "positive sizes"),
        ("--input_shape=x:-1,1,-1,-1 --dynamic_image_size=4,4;8,8", "fills only H and W"),
        ("--input_shape=x:1,1,-1,4 --dynamic_image_size=4,4;8,8", "for only one"),
        ("--input_shape=x:1,1,-1,-1 --input_format=ND --dynamic_image_size=4,4;8,8", "NCHW or NHWC"),
        ("--input_shape=x:1,1,-1,-1 --dynamic_dims=4,4;8", "one size for each of x[2], x[3]"),
        ("--minShapes=x:1x1x4x4", "needs --maxShapes too"),
        ("--optShapes=x:1,1,4,4", "like ids:1x128"),
        ("--optShapes=z*:1", "has no input `z*`"),
        (PROFILE + "x:1x1x4x4", "is 2 in --optShapes, but only 1 in --maxShapes"),
        (PROFILE + "x:8x1x4", "has 4 axes"),
        (PROFILE + "z:8", "in only one of"),
        ("--optShapes=x:1x1x4x4 --input_format=ND", "a run of its own"),
    ],
)
def test_a_broken_flag_is_one_line(gkcheck, flags, words):
    code, out, err = gkcheck(put("m.onnx", blocks()), *shlex.split(flags))
    assert code == 2 and words in out + err and (out + err).count("\n") == 1


def test_atc_needs_a_shape_for_each_open_input(gkcheck):
    code, out, _ = gkcheck(put("m.onnx", decoder()), "--input_shape=cache:1,4,4;new:1,1,4")
    assert code == 2 and "`mask` is given none" in out


@pytest.mark.parametrize(
    "block",
    [block for page in ("usage.md", "recipes.md") for block in fenced(page, "console") if "decoder.onnxtxt" in block],
)
def test_the_docs_show_what_the_command_prints(gkcheck, block):
    path = "docs/examples/decoder.onnxtxt"
    put(path, (ROOT / path).read_text())
    command, shown = block.replace("\\\n", "").split("\n", 1)
    assert gkcheck(*shlex.split(command)[2:]) == (0, shown, "")


def test_a_repair_frees_the_axes_that_have_a_range(gkcheck):
    model = parse("float[1, 4] a, float[1, 4] b", "c = Add (a, b)\ny = Reshape (c, t)", "int64[3] t = {1, 2, 2}")
    assert gkcheck(put("m.onnx", model), "--input-shape=a:1~8,4;b:1..8,4", "--fix=f.onnx").code == 0
    assert runs(onnx.load("f.onnx"), {"a": [8, 4], "b": [8, 4]})
    assert "check the copy with those" in gkcheck("m.onnx", "--optShapes=a:2x4,b:2x4", "--fix=g.onnx").err


def test_help_starts_with_the_common_options(gkcheck):
    text = gkcheck("--help").out
    assert text.index("Sizes:") < text.index("--dim") < text.index("as ATC takes") < text.index("-h, --help")
