# tuned-run1 is this run as a tolk of run version 1 stopped it, when fine-tuning had the usual rates.
data:
  root: builtin:quickstart
  train: [{languages: [en, it], path: "dev.{lang}", max_lines: 20}]
  monolingual: [{language: it, path: test.it, max_lines: 4}]
  dev: [{holdout: 2}]
directions: [en>it, it>en]
train: {max_steps: 3, batch_tokens: 128, log_every: 1}
backtranslation: {rounds: 1, steps: 2, beam: 1}
