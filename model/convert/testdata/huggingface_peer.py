"""Runs exported models in transformers. Reads a JSON list of jobs, and writes a list of results."""

import json
import sys
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

BATCH = 50


def run(job: dict[str, Any]) -> dict[str, Any]:
    tokenizer = AutoTokenizer.from_pretrained(job["Folder"])
    model, loading = AutoModelForSeq2SeqLM.from_pretrained(job["Folder"], output_loading_info=True)
    assert not any(loading.values()), loading
    texts: list[str] = []
    scores: list[float] = []
    for first in range(0, len(job["Sources"]), BATCH):
        batch = tokenizer(job["Sources"][first : first + BATCH], return_tensors="pt", padding=True)
        limit = {"max_length": 1 + job["Limit"]} if job["Limit"] else {}
        out = model.generate(**batch, **limit, num_beams=1, output_logits=True, return_dict_in_generate=True)
        pieces = out.sequences[:, 1:]
        chosen = model.compute_transition_scores(out.sequences, out.logits, normalize_logits=True)
        scores += chosen.masked_fill(pieces == tokenizer.pad_token_id, 0).sum(1).tolist()
        texts += tokenizer.batch_decode(pieces, skip_special_tokens=True)
    ids = tokenizer(job["Encode"])["input_ids"]
    decoded = tokenizer.batch_decode(ids, skip_special_tokens=True)
    return {"Texts": texts, "Scores": scores, "IDs": ids, "Decoded": decoded}


torch.set_num_threads(1)
json.dump([run(job) for job in json.load(sys.stdin)], sys.stdout)
