"""Prints how alike some sentences are, by the published model all-MiniLM-L6-v2.

Usage: minilm.py SENTENCE...   It needs the packages huggingface_hub and tokenizers.
"""

import sys

from huggingface_hub import hf_hub_download
from networks import minilm
from tokenizers import Tokenizer

import ndfuse as nd

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def main(sentences: list[str]) -> None:
    weights = nd.load(hf_hub_download(MODEL, "model.safetensors"))
    assert isinstance(weights, nd.Archive)
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_padding()
    encoded = tokenizer.encode_batch(sentences)
    tokens = nd.asarray([row.ids for row in encoded])
    is_token = nd.asarray([row.attention_mask for row in encoded], dtype=nd.bool)
    vectors = minilm(nd.nn, weights, tokens, is_token)
    for sentence, row in zip(sentences, (vectors @ vectors.T).tolist(), strict=True):
        print(*(f"{cosine:7.4f}" for cosine in row), sentence)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1:])
