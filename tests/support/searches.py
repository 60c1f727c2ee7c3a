"""Tiny decoders and encoders inside onnxruntime's search operators, in ONNX's text syntax."""

import numpy as np
from onnx import numpy_helper
from support.models import parse

VOCABULARY, HEADS, WIDTH, POSITIONS = 10, 2, 3, 12
TOKENS = "eos_token_id=0, pad_token_id=0"
# From `hidden` [rows, length, 6] to the logits, and to one [rows, 2, length, 3] entry of a cache.
LAYER = """
    logits = MatMul(hidden, head)
    split = Reshape(hidden, by_heads)
    entry = Transpose<perm=[0, 2, 1, 3]>(split)
"""
GPT = f"""gpt (int32[R,S] input_ids, int32[R,S] position_ids, int32[R,T] attention_mask, float[2,R,2,P,3] past_0)
    => (float[R,S,10] logits, float[2,R,2,T,3] present_0) {{
    words = Gather(vocabulary, input_ids)
    places = Gather(positions, position_ids)
    hidden = Add(words, places)
    {LAYER}
    one = Unsqueeze(entry, first)
    both = Concat<axis=0>(one, one)
    present_0 = Concat<axis=3>(past_0, both)
}}"""
SHARING_GPT = """gpt (int32[R,S] input_ids, int32[R,S] position_ids, int32[R,T] attention_mask,
    float[2,R,2,C,3] past_0, int32[1] past_sequence_length) => (float[R,S,10] logits, float[2,R,2,C,3] present_0) {
    words = Gather(vocabulary, input_ids)
    sizes = Constant<value_ints=[6, 18]>()
    weights = ConstantOfShape(sizes)
    hidden, present_0 = com.microsoft.Attention<num_heads=2, past_present_share_buffer=1>(
        words, weights, "", attention_mask, past_0, "", past_sequence_length)
    logits = MatMul(hidden, head)
}"""


def caches(prefix, kind, length):
    return ", ".join(f"float[R,2,{length},3] {prefix}_{part}_{kind}_0" for part in ("key", "value"))


def encoder(is_audio, takes_first_step=True):
    source = (
        "float[R,6,E] encoder_input_ids"
        if is_audio
        else "int32[R,E] encoder_input_ids, int32[R,E] encoder_attention_mask"
    )
    embed = "Transpose<perm=[0, 2, 1]>(encoder_input_ids)" if is_audio else "Gather(vocabulary, encoder_input_ids)"
    body = f"""
        encoder_hidden_states = {embed}
        encoded = Reshape(encoder_hidden_states, by_heads)
        present_key_cross_0 = Transpose<perm=[0, 2, 1, 3]>(encoded)
        present_value_cross_0 = Neg(present_key_cross_0)
    """
    if not takes_first_step:
        return f"encoder ({source}) => ({caches('present', 'cross', 'E')}) {{ {body} }}"
    return f"""encoder ({source}, int32[R,S] decoder_input_ids) => (float[R,S,10] logits,
        float[R,E,6] encoder_hidden_states, {caches("present", "self", "S")}, {caches("present", "cross", "E")}) {{
        {body}
        hidden = Gather(vocabulary, decoder_input_ids)
        {LAYER}
        present_key_self_0 = Identity(entry)
        present_value_self_0 = Neg(entry)
    }}"""


def decoder(is_audio):
    masks = "" if is_audio else "int32[R,E] encoder_attention_mask,"
    return f"""decoder (int32[R,1] input_ids, {masks} {caches("past", "self", "P")}, {caches("past", "cross", "E")})
        => (float[R,1,10] logits, {caches("present", "self", "T")}) {{
        hidden = Gather(vocabulary, input_ids)
        {LAYER}
        with_source = Concat<axis=2>(entry, past_key_cross_0)
        present_key_self_0 = Concat<axis=2>(past_key_self_0, entry)
        present_value_self_0 = Concat<axis=2>(past_value_self_0, entry)
    }}"""


def search(operator, attributes, inputs, operands, outputs=1, constants=""):
    """The subgraphs read their weights from the main graph, as in onnxruntime's own exports."""
    results = ", ".join(f"y{position}" for position in range(outputs))
    node = f"{results} = com.microsoft.{operator}<{TOKENS}, {attributes}>({operands})"
    stored = ", ".join(filter(None, ("int64[4] by_heads = {0, 0, 2, 3}, int64[1] first = {0}", constants)))
    model = parse(inputs, node, stored, results)
    random = np.random.default_rng(0)
    hidden = HEADS * WIDTH
    for name, shape in (
        ("vocabulary", (VOCABULARY, hidden)),
        ("positions", (POSITIONS, hidden)),
        ("head", (hidden, VOCABULARY)),
    ):
        model.graph.initializer.append(numpy_helper.from_array(random.normal(size=shape).astype("float32"), name))
    return model
