"""An embedding model small enough to build in a test: a table with one vector for each word."""

import json

import numpy as np

from tests.support import write_tree

MEANINGS = [("apple", "fruit"), ("cold", "chilled"), ("store", "warehouse"), ("ladder", "steps"), ("query",)]
"""The words of each group have the same vector, which is 1 at the group's place."""
LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789"
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *(word for words in MEANINGS for word in words)]
VOCABULARY += [*LETTERS, *(f"##{letter}" for letter in LETTERS)]


def tokenizer_json():
    """It has padding and truncation, as published ones often have."""
    padding = {"strategy": {"Fixed": 16}, "direction": "Right", "pad_to_multiple_of": None, "pad_id": 0}
    pieces = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    return json.dumps(
        {
            "version": "1.0",
            "truncation": {"direction": "Right", "max_length": 16, "strategy": "LongestFirst", "stride": 0},
            "padding": padding | {"pad_type_id": 0, "pad_token": "[PAD]"},
            "added_tokens": [],
            "normalizer": {"type": "Lowercase"},
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 3], "cls": ["[CLS]", 2]},
            "decoder": None,
            "model": {"type": "WordPiece", "vocab": {word: n for n, word in enumerate(VOCABULARY)}} | pieces,
        }
    )


def tiny_model(folder, dimensions=8, files={}):  # noqa: B006
    """[CLS] is 1 at the last place and [SEP] at the one before. Padding is large, so that pooling it would show."""
    from onnx import TensorProto, helper, numpy_helper  # slow to import

    table = np.zeros((len(VOCABULARY), dimensions), np.float32)
    table[0], table[2, -1], table[3, -2] = 100, 1, 1
    for place, words in enumerate(MEANINGS):
        table[list(map(VOCABULARY.index, words)), place] = 1
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "tiny",
        [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["b", "n"])
            for name in ("input_ids", "attention_mask")
        ],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, ["b", "n", "d"])],
        [numpy_helper.from_array(table, "table")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    own = {"onnx/model.onnx": model.SerializeToString(), "tokenizer.json": tokenizer_json()}
    return str(write_tree(folder, own | {name: json.dumps(value) for name, value in files.items()}))
