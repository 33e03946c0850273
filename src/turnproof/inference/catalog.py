"""The models that Turnproof was measured with, and the exact revision of each."""

from turnproof.options.replay import Gate

DEFAULT_EMBEDDING_MODEL = Gate.embedding_model
ENGLISH_EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ENTAILMENT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"

REVISIONS = {
    DEFAULT_EMBEDDING_MODEL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ENGLISH_EMBEDDING_MODEL: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    ENTAILMENT_MODEL: "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
}
