# The best model that tolk has made of Multi30k's 29,000 English-German pairs alone (Elliott et al., 2016;
# for research and education), lower-cased and tokenised as papers score them. All was chosen on the dev set.
# The files are downloaded once; if you have them, add --set data.root=FOLDER.
directions: [en>de]

data:
  root: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok
  train:
    - {name: multi30k, languages: [en, de], path: "train.lc.norm.tok.{lang}"}
  dev:
    - {name: val, languages: [en, de], path: "val.lc.norm.tok.{lang}"}
  test:
    - {name: flickr2016, languages: [en, de], path: "test_2016_flickr.lc.norm.tok.{lang}"}
  checksums:
    - {path: train.lc.norm.tok.en, sha256: 08925f8e0572bcd5a006702fc5fe20e2d77c6917d4eebd576fc20de6693c2119}
    - {path: train.lc.norm.tok.de, sha256: cb5a23529b65ec2061f1dc446192a9c37382b63cc75f81a0be59d34894b3a505}
    - {path: val.lc.norm.tok.en, sha256: 46573ce391ae227f1c72f873392436a20ef18e0a6d518098cfbd70b77c8572ec}
    - {path: val.lc.norm.tok.de, sha256: 97232bd273eceb7207f689527386a97e4be2616b18ada47576bdaf96c8ae1f00}
    - {path: test_2016_flickr.lc.norm.tok.en, sha256: 5b7f32627cf99eced828311b955dae9800bb52bc8b91cf8b6526829e605b29d2}
    - {path: test_2016_flickr.lc.norm.tok.de, sha256: c6a33d39d48f9f510de147651316cd9d918e09ad0219df734a2f16b6baccacc4}

bpe:
  size: 6000

model:
  preset: transformer-mini
  dropout: 0.2
  word_dropout: 0.05

train:
  max_epochs: 70
  batch_tokens: 3072
  consistency: 1               # two readings of each pair, with different dropout, must agree
  both_ways: 0.6               # for this part of the budget, half of the pairs are German to English
  weight_decay: 0.1

translate: {beam: 10, alpha: 1.4}
score: {tokenizer: none}
