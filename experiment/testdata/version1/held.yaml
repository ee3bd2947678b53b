base:
  data:
    train: [{name: x, languages: [en, it], path: "train.{lang}"}]
    dev: []
    test: [{corpus: x, holdout: 4}]
  bpe: {merges: 5}
  model: {layers: 1, width: 4, feed_forward: 4, heads: 1}
  train: {max_steps: 2, batch_tokens: 64, warmup_steps: 1}
  translate: {beam: 1, max_length_ratio: 0.3}
seeds: [1, 2]
variants: [{name: a}]
