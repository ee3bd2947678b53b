"""Training speed, and the time from raw text to a good model."""

import json
import shutil
import statistics
from dataclasses import dataclass
from pathlib import Path

from .harness import Harness, programs, row


@dataclass(frozen=True)
class Workload:
    preset: str
    corpus: str
    target: str
    vocabulary: int
    peer_steps: int
    precisions: tuple[str, ...] = ("float32",)
    optimizer: str = "adamw"


WORKLOADS = {
    "tiny": Workload("transformer-tiny", "multi30k/raw", "de", 8000, 12, ("float32", "bf16")),
    "tiny-muon": Workload("transformer-tiny", "multi30k/raw", "de", 8000, 12, ("float32", "bf16"), "muon"),
    "base": Workload("transformer-base", "bible", "it", 16000, 3, ("float32", "bf16")),
    "gru-small": Workload("gru-small", "multi30k/raw", "de", 8000, 8),
    "gru": Workload("gru", "bible", "it", 16000, 3),
}

# The epochs that each peer took to reach 35 BLEU: fairseq on the published recipe, and PyTorch on tolk's.
EPOCHS_TO_QUALITY = {"fairseq": 18, "PyTorch": 5}

FAIRSEQ_TINY = (
    "--cpu --arch transformer --share-all-embeddings --encoder-normalize-before --decoder-normalize-before "
    "--encoder-layers 4 --decoder-layers 4 --encoder-embed-dim 128 --decoder-embed-dim 128 "
    "--encoder-ffn-embed-dim 256 --decoder-ffn-embed-dim 256 --encoder-attention-heads 4 --decoder-attention-heads 4 "
    "--dropout 0.1 --optimizer adam --lr 1e-4 --clip-norm 1 --criterion label_smoothed_cross_entropy "
    "--label-smoothing 0.1 --max-tokens 4096 --max-update 16 --log-interval 4 --log-format json "
    "--num-workers 0 --valid-subset train --disable-validation --no-save"
)


@dataclass(frozen=True)
class Speeds:
    """Target tokens a second, and tolk's useful GFLOP/s."""
    tolk: float
    gflops: float
    peers: dict[str, float]


class Training:
    def __init__(self, harness: Harness) -> None:
        self.h, self.measured = harness, dict[tuple[str, str], Speeds]()

    def prepare_fairseq(self, files: list[Path], vocabulary: int) -> None:
        h = self.h
        h.run(h.tolk, "bpe", "learn", *files, "--size", vocabulary, "--out", "fairseq.model")
        for side, file in zip(("src", "tgt"), files, strict=True):
            h.output(f"pieces.{side}", h.tolk, "bpe", "encode", "fairseq.model", stdin=h.unpacked("text", file))
        h.run(programs("fairseq", h.blas) / "fairseq-preprocess", "-s", "src", "-t", "tgt",
              "--trainpref", "pieces", "--joined-dictionary", "--destdir", "fairseq")

    def fairseq(self) -> float:
        trainer = programs("fairseq", self.h.blas) / "fairseq-train"
        log = self.h.run(trainer, "fairseq", *FAIRSEQ_TINY.split())
        rows = [json.loads(line[line.index("{"):]) for line in log.splitlines() if "train_inner" in line]
        return statistics.median(float(row["wps"]) for row in rows[1:])

    def measure(self, name: str, precision: str) -> Speeds:
        """At the tokens per update that PyTorch reports."""
        h, w, blas = self.h, WORKLOADS[name], self.h.blas
        files = [h.data / w.corpus / f"train.{language}.gz" for language in ("en", w.target)]
        with_fairseq = (name, precision) == ("tiny", "float32") and programs("fairseq", blas).exists()
        if with_fairseq:
            self.prepare_fairseq(files, w.vocabulary)
        ours, peers = [], dict[str, list[float]]()
        for _ in range(h.rounds):
            optimizer = ("--optimizer", w.optimizer)
            torch = h.peer(blas, precision, name.removesuffix("-muon"), *files, "--steps", w.peer_steps, *optimizer)
            peers.setdefault("PyTorch", []).append(torch["target_tokens_per_second"])
            ours.append(json.loads(h.run(h.tolk, "bench", w.preset, *files, "--device", "cpu", "--precision", precision,
                                         "--vocabulary", w.vocabulary, "--tokens", torch["tokens_per_step"],
                                         *optimizer)))
            if with_fairseq:
                peers.setdefault("fairseq", []).append(self.fairseq())
        speed, gflops = (statistics.median(run[key] for run in ours) for key in ("target_tokens_per_second", "gflops"))
        return Speeds(speed, gflops, {peer: statistics.median(speeds) for peer, speeds in peers.items()})

    def speeds(self, name: str) -> dict[str, Speeds]:
        precisions = [precision for precision in WORKLOADS[name].precisions if precision in self.h.own_gflops]
        for precision in precisions:
            if (name, precision) not in self.measured:
                self.measured[name, precision] = self.measure(name, precision)
        return {precision: self.measured[name, precision] for precision in precisions}

    def rows(self, name: str) -> list[str]:
        return [row(f"train `{name}`, {precision}, tokens/s", f"{s.tolk:,.0f}",
                    f"{peer} ({self.h.blas}) {theirs:,.0f}", s.tolk / theirs,
                    self.h.share(s.gflops, precision))
                for precision, s in self.speeds(name).items() for peer, theirs in s.peers.items()]

    def train_recipe(self) -> float:
        """Returns the seconds of the shipped recipe from raw text, and leaves its model in the folder tiny."""
        h = self.h
        for earlier in ("run", "cache"):  # with which tolk would have nothing left to do
            shutil.rmtree(h.scratch / earlier, ignore_errors=True)
        seconds = h.seconds(h.tolk, "train", "multi30k-en-de", "--set", f"data.root={h.multi30k}", "--device", "cpu",
                            "--out", "run")
        if not (h.scratch / "tiny").exists():
            shutil.copytree(h.scratch / "run" / "model", h.scratch / "tiny")
        return seconds

    def quality(self) -> list[str]:
        """A peer's time is its epochs at its best speed, and leaves out its preparation and decoding."""
        speeds, seconds, run = self.speeds("tiny").values(), self.train_recipe(), self.h.scratch / "run"
        bleu = json.loads((run / "results.json").read_text())["tests"][0]["bleu"]
        precision = json.loads((run / "manifest.json").read_text())["device"].rstrip(")").split()[-1]
        metrics = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
        last = [line for line in metrics if line["kind"] == "train"][-1]
        tokens, tiny = last["target_tokens"], self.speeds("tiny")[precision]
        share, rows = self.h.share(tiny.gflops / tiny.tolk * tokens / seconds, precision), []
        for peer, epochs in EPOCHS_TO_QUALITY.items():
            if best := max(s.peers.get(peer, 0) for s in speeds):
                theirs = epochs * tokens / last["epoch"] / best
                rows.append(row("raw Multi30k to 35 BLEU, seconds", f"{seconds:.0f} ({bleu:.2f} BLEU, {precision})",
                                f"{peer} about {theirs:.0f} ({epochs} epochs)", theirs / seconds, share))
        return rows
