from functools import partial

import numpy as np
from onnx.numpy_helper import from_array
from support.draws import drawn
from support.runtime import assert_agrees, fed

assert_ml = partial(assert_agrees, domain="ai.onnx.ml")


def rows(draw, features=3, **options):
    return fed(*draw.near(draw.pick([2, features], [2, features], [features])), **options)


def floats(draw, count):
    return [0.5] * max(draw.mostly(count, count - 1, count + 1), 1)


def labels(draw, count, integers):
    return draw.pick({integers: list(range(count))}, {"classlabels_strings": list("abcde"[:count])})


@drawn
def test_features(draw):
    x, count = rows(draw), draw.pick(1, 3)
    assert_ml("ArrayFeatureExtractor", x, abs(draw.indices(draw.shape(0, 2), 3)))
    assert_ml("Binarizer", x)
    assert_ml("Imputer", x, imputed_value_floats=floats(draw, count))
    assert_ml("Scaler", x, scale=floats(draw, count), offset=floats(draw, count))
    assert_ml("Normalizer", x, norm=draw.mostly("L1", "L3"))
    assert_ml("ZipMap", x, **labels(draw, 3, "classlabels_int64s"))
    assert_ml("FeatureVectorizer", x, rows(draw), inputdimensions=draw.near([3, 2]))


@drawn
def test_encoders(draw):
    x = draw.pick(rows(draw, dtype="int64"), rows(draw, dtype=object, fill="a"))
    strings, integers = ["a", "b"], draw.mostly([1, 2], [1])
    assert_ml("OneHotEncoder", x, **draw.pick({"cats_strings": strings}, {"cats_int64s": integers}))
    assert_ml("CategoryMapper", x, cats_strings=strings, cats_int64s=integers)
    keys = draw.pick({"keys_strings": strings}, {"keys_int64s": integers})
    values = draw.pick({"values_strings": strings}, {"values_floats": [1.0, 2.0]})
    assert_ml("LabelEncoder", x, **keys, **values)


@drawn
def test_linear_models(draw):
    sums = draw.int(1, 3)
    weights = {"coefficients": floats(draw, 3 * sums), "intercepts": [0.5] * sums}
    assert_ml("LinearRegressor", rows(draw), targets=sums, **weights)
    named = labels(draw, draw.mostly(max(sums, 2), 1, 4), "classlabels_ints")
    assert_ml("LinearClassifier", rows(draw), outputs=2, **weights, **named)


@drawn
def test_support_vector_machines(draw):
    classes, kernel = draw.int(2, 4), {"kernel_params": [1.0, 1.0, 1.0], "kernel_type": "RBF"}
    pairs, vectors = classes * (classes - 1) // 2, {"support_vectors": [0.5] * 3 * classes}
    fitted = draw.pick({"n_supports": classes, **vectors}, {})
    weights = floats(draw, classes if fitted else 3)
    assert_ml("SVMRegressor", rows(draw), coefficients=weights, rho=[0.5], **fitted, **kernel)
    fitted = fitted and {"vectors_per_class": [1] * classes, **vectors}
    fitted |= draw.pick({}, {"prob_a": [0.5] * pairs, "prob_b": floats(draw, pairs)}) if fitted else {}
    weights = {"coefficients": floats(draw, classes * (classes - 1 if fitted else 3)), "rho": floats(draw, pairs)}
    named = labels(draw, classes, "classlabels_ints")
    assert_ml("SVMClassifier", rows(draw), outputs=2, **weights, **fitted, **kernel, **named)


@drawn
def test_forests(draw):
    count = draw.int(2, 3)
    tree = {
        "nodes_treeids": [0, 0, 0],
        "nodes_nodeids": [0, 1, 2],
        "nodes_featureids": [draw.int(0, 3), 7, 0],
        "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
        "nodes_values": [1.0, 0.0, 0.0],
        "nodes_truenodeids": draw.mostly([1, 0, 0], [1, 0]),
        "nodes_falsenodeids": [2, 0, 0],
        "ml_opset": draw.pick(1, 3),
        "may_miss": ["has 1 features"],  # onnxruntime takes any vector for one feature.
    }
    votes = {"ids": [0, draw.mostly(1, count)], "nodeids": [1, 2], "treeids": [0, 0], "weights": floats(draw, 2)}
    by_class, by_target = ({f"{kind}_{name}": votes[name] for name in votes} for kind in ("class", "target"))
    named = labels(draw, count, "classlabels_int64s")
    assert_ml("TreeEnsembleClassifier", rows(draw), outputs=2, **tree, **by_class, **named)
    assert_ml("TreeEnsembleRegressor", rows(draw), n_targets=count, **tree, **by_target)


@drawn
def test_tree_ensemble(draw):
    tree = {
        "nodes_featureids": [draw.int(0, 3)],
        "nodes_modes": from_array(np.uint8([0])),
        "nodes_splits": from_array(np.float32(floats(draw, 1))),
        "nodes_truenodeids": [0],
        "nodes_falsenodeids": [1],
        "nodes_trueleafs": [1],
        "nodes_falseleafs": [1],
        "leaf_targetids": [0, draw.mostly(1, 2)],
        "leaf_weights": from_array(np.float32(floats(draw, 2))),
    }
    assert_ml("TreeEnsemble", rows(draw, dtype=draw.mostly("float32", "float64")), n_targets=2, tree_roots=[0], **tree)
