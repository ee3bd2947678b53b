"""Reads a test set and metric settings as JSON, and prints what sacreBLEU makes of each setting."""

import json
import sys

from sacrebleu.metrics import BLEU, CHRF

job = json.load(sys.stdin)
# To sacreBLEU a missing reference is None. A blank one is missing if its line has another.
by_line = [
    [ref if ref.strip() or not "".join(refs).strip() else None for ref in refs]
    for refs in zip(*job["Refs"], strict=True)
]
references = list(zip(*by_line, strict=True))
answers = []
for setting in job["Settings"]:
    if setting["Tokenizer"]:
        metric = BLEU(tokenize=setting["Tokenizer"], lowercase=setting["Lowercase"], force=True)
    else:
        metric = CHRF(word_order=setting["WordOrder"], lowercase=setting["Lowercase"])
    # corpus_score is these two calls; apart, they also give each line's counts.
    lines = metric._extract_corpus_statistics(job["Hyps"], references)
    score = metric._aggregate_and_compute(lines).score
    answers.append({"Score": score, "Signature": str(metric.get_signature()), "Lines": lines})
json.dump(answers, sys.stdout)
