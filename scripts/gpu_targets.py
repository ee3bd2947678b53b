#!/usr/bin/env python3
"""Prints the measurements of scripts/gpu-check beside their targets: gpu_targets.py bench.jsonl"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Line = dict[str, Any]
SPEED = "target_tokens_per_second"
# The peer's model, tolk's preset and the tokens, and the least ratios to eager PyTorch and to its best mode.
TRAINING = [("tiny", "transformer-tiny", 4096, 3, 2), ("base", "transformer-base", 4096, 3, 2),
            ("gru", "gru", 4096, 3, 2), ("base", "transformer-base", 25000, 2, 1)]


def values(lines: list[Line], key: str, **wanted: object) -> list[float]:
    return [line[key] for line in lines if key in line and wanted.items() <= line.items()]


def row(job: str, ours: list[float], theirs: list[float], target: float) -> str:
    """Compares the best of each side."""
    if not ours or not theirs:
        return f"| {job} | {f'{max(ours):,.1f}' if ours else ''} | | | {target}x | not measured |"
    ratio = max(ours) / max(theirs)
    verdict = "met" if ratio >= target else "missed"
    return f"| {job} | {max(ours):,.1f} | {max(theirs):,.1f} | {ratio:.2f}x | {target}x | {verdict} |"


def training(lines: list[Line]) -> Iterator[str]:
    for name, preset, tokens, over_eager, over_best in TRAINING:
        for optimizer in ("adamw", "muon"):
            ours = [line for line in lines if "torch" not in line and line.get("model") == preset
                    and line.get("optimizer") == optimizer and tokens / 2 < line["tokens_per_step"] <= tokens]
            peer = [line for line in lines if line.get("model") == name and line.get("tokens") == tokens]
            eager = values(peer, SPEED, optimizer=optimizer, compiled=False, graphs=False)
            # Without its last mode, with graphs, the peer's best is not known.
            complete = values(peer, SPEED, optimizer=optimizer, graphs=True)
            best = values(peer, SPEED, optimizer=optimizer) if complete else []
            job = f"`{name}`, {tokens:,} tokens, {optimizer}"
            yield row(f"{job}: tokens/s against eager", values(ours, SPEED), eager, over_eager)
            yield row(f"{job}: tokens/s against the best mode", values(ours, SPEED), best, over_best)
            if tokens == 25000:
                limit = values(lines, "gflops", model="gemm")
                yield row(f"{job}: GFLOP/s against a product's", values(ours, "gflops"), limit, 0.45)


def main() -> None:
    lines = [json.loads(line) for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()]
    print("| Job | tolk | Peer | Ratio | Target | |\n| --- | --- | --- | --- | --- | --- |")
    print(*training(lines), sep="\n")
    ours, theirs = (values(lines, "sentences_per_second", model=model) for model in ("transformer-base", "generate"))
    print(row("`base`, beam 5: sentences/s against `generate`", ours, theirs, 5))
    for seconds in values(lines, "multi30k_seconds"):
        print(f"| raw Multi30k to 35 BLEU, seconds | {seconds} | | | 10 | {'met' if seconds <= 10 else 'missed'} |")


if __name__ == "__main__":
    main()
