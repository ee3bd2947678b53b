"""Independent PyTorch versions of tolk's models and optimizers, one sentence at a time, in float64.

Each argument is a model folder that also holds job.json. The results go to reference.safetensors:
the loss and gradients of the first batch, and the weights after all the updates.
"""

import json
import sys
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file


def linear(w, name, x):
    return F.linear(x, w[f"{name}.weight"], w.get(f"{name}.bias"))


def norm(w, name, x):
    return F.layer_norm(x, x.shape[-1:], w[f"{name}.weight"], w[f"{name}.bias"])


def table(w, use):
    return w.get("embedding.weight", w.get(f"{use}_embedding.weight"))


def stock_layer(w, a, name, *inputs, **options):
    """Runs PyTorch's own transformer layer on our weights."""
    decoder = name.startswith("decoder")
    kind = torch.nn.TransformerDecoderLayer if decoder else torch.nn.TransformerEncoderLayer
    layer = kind(a["width"], a["heads"], a["feed_forward"], dropout=0, norm_first=a["norm"] == "pre")
    names = {"self_attn.in_proj_": ["self.qkv"], "self_attn.out_proj.": ["self.out"], "norm1.": ["self.norm"],
             "linear1.": ["ffn.in"], "linear2.": ["ffn.out"], "norm3." if decoder else "norm2.": ["ffn.norm"]}
    if decoder:
        names |= {"multihead_attn.in_proj_": ["cross.q", "cross.kv"], "multihead_attn.out_proj.": ["cross.out"],
                  "norm2.": ["cross.norm"]}
    weights = {theirs + part: torch.cat([w[f"{name}.{piece}.{part}"] for piece in ours])
               for theirs, ours in names.items() for part in ("weight", "bias")}
    return torch.func.functional_call(layer, weights, inputs, options, strict=True)


def transformer(w, config, source, target):
    a = config["architecture"]
    half = a["width"] // 2

    def embed(use, ids):
        angles = torch.arange(len(ids))[:, None] / 1e4 ** (torch.arange(half) / half)
        return table(w, use)[ids] * a["width"] ** 0.5 + torch.cat([angles.sin(), angles.cos()], 1)

    x, y = embed("source", source), embed("target", [config["bos_id"], *target[:-1]])
    for i in range(a["encoder_layers"]):
        x = stock_layer(w, a, f"encoder.{i}", x)
    if a["norm"] == "pre":
        x = norm(w, "encoder.norm", x)
    future = torch.nn.Transformer.generate_square_subsequent_mask(len(target))
    for i in range(a["decoder_layers"]):
        y = stock_layer(w, a, f"decoder.{i}", y, x, tgt_mask=future)
    if a["norm"] == "pre":
        y = norm(w, "decoder.norm", y)
    return y @ table(w, "output").T


def recurrent(w, config, source, target):
    a = config["architecture"]
    carried = 2 if a["cell"] == "lstm" else 1

    def cell(name, x, state):
        wx, uh = linear(w, f"{name}.input", x), linear(w, f"{name}.state", state[0])
        if a.get("layer_norm"):
            wx, uh = norm(w, f"{name}.input.norm", wx), norm(w, f"{name}.state.norm", uh)
        if a["cell"] == "lstm":
            i, f, o, g = (wx + uh).chunk(4)
            memory = f.sigmoid() * state[1] + i.sigmoid() * g.tanh()
            return [o.sigmoid() * memory.tanh(), memory]
        (xr, xz, xg), (hr, hz, hg) = wx.chunk(3), uh.chunk(3)
        r, z = (xr + hr).sigmoid(), (xz + hz).sigmoid()
        return [z * state[0] + (1 - z) * (xg + r * hg).tanh()]

    def read(name, rows):
        state, outputs = [torch.zeros(a["state"])] * carried, []
        for row in rows:
            state = cell(name, row, state)
            outputs.append(state[0])
        return torch.stack(outputs)

    x = table(w, "source")[source]
    for i in range(a["encoder_layers"]):
        both = torch.cat([read(f"encoder.{i}.forward", x), read(f"encoder.{i}.backward", x.flip(0)).flip(0)], 1)
        x = x + both if i else both
    states = [[linear(w, f"decoder.{i}.start.{j}", x.mean(0)).tanh() for j in range(carried)]
              for i in range(a["decoder_layers"])]
    logits = []
    for e in [torch.zeros(a["width"]), *table(w, "target")[target[:-1]]]:
        q = cell("decoder.0.first", e, states[0])
        hidden = (linear(w, "encoder.keys", x) + linear(w, "decoder.0.attention.query", q[0])).tanh()
        context = (hidden @ w["decoder.0.attention.vector"]).softmax(0) @ x
        states[0] = cell("decoder.0.second", context, q)
        s = states[0][0]
        for i in range(1, a["decoder_layers"]):
            states[i] = cell(f"decoder.{i}", s, states[i])
            s = s + states[i][0]
        t = linear(w, "decoder.readout", torch.cat([s, e, context])).tanh()
        logits.append(table(w, "output") @ t + w["output.bias"])
    return torch.stack(logits)


class Muon(torch.optim.Optimizer):
    """PyTorch's own works in bfloat16 and knows no stacked matrices."""

    def __init__(self, groups, lr, weight_decay):
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self):
        for group in self.param_groups:
            (p,) = group["params"]
            momentum = self.state[p].setdefault("momentum", torch.zeros_like(p)).mul_(0.95).add_(p.grad)
            x = (p.grad + 0.95 * momentum).view(group["stacked"], -1, p.size(1))
            x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
            for _ in range(5):
                gram = x @ x.mT
                x = 3.4445 * x + (-4.7750 * gram + 2.0315 * gram @ gram) @ x
            scale = max(1, x.size(1) / x.size(2)) ** 0.5
            p.mul_(1 - group["lr"] * group["weight_decay"]).sub_(x.view_as(p), alpha=group["lr"] * scale)


def optimizers(w, o, stacked):
    matrices, rest = [w[name] for name in stacked], [p for name, p in w.items() if name not in stacked]
    rate, decay = o["LearningRate"], o["WeightDecay"]
    if o["Name"] == "adagrad":
        return [torch.optim.Adagrad(w.values(), rate)]
    adam = torch.optim.AdamW(rest, rate, o["Betas"], weight_decay=0)
    if o["Name"] == "adamw":
        return [adam, torch.optim.AdamW(matrices, rate, o["Betas"], weight_decay=decay)]
    groups = [{"params": [w[name]], "stacked": count} for name, count in stacked.items()]
    return [adam, Muon(groups, o["MuonLearningRate"], decay)]


def run(folder):
    config, job = (json.loads((folder / name).read_text()) for name in ("config.json", "job.json"))
    w = {name: p.double().requires_grad_() for name, p in load_file(folder / "model.safetensors").items()}
    network = {"transformer": transformer, "recurrent": recurrent}[config["architecture"]["kind"]]
    o, results = job["Options"], {}
    chosen = optimizers(w, o, job["Stacked"])
    for batch in job["Batches"]:
        logits = torch.cat([network(w, config, *pair) for pair in zip(batch["Source"], batch["Target"], strict=True)])
        targets = torch.tensor([piece for sentence in batch["Target"] for piece in sentence])
        loss = F.cross_entropy(logits, targets, label_smoothing=o["LabelSmoothing"])
        loss.backward()
        if not results:
            results = {"loss": loss[None]} | {f"gradient.{name}": p.grad.clone() for name, p in w.items()}
        torch.nn.utils.clip_grad_norm_(w.values(), o["ClipNorm"])
        for optimizer in chosen:
            optimizer.step()
            optimizer.zero_grad()
    save_file({name: value.detach().float() for name, value in (results | w).items()}, folder / "reference.safetensors")


torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)
for argument in sys.argv[1:]:
    run(Path(argument))
