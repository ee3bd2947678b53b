seed: 3
data:
  train: [{languages: [en, it], path: "train.{lang}"}]
  test: [{holdout: 12}]
bpe: {merges: 20}
model: {layers: 1, width: 8, feed_forward: 8, heads: 1}
train: {max_steps: 4, warmup_steps: 1, batch_tokens: 64}
translate: {beam: 1}
