# The stages of scripts/gpu-check. All that takes time goes through check, whose first argument is its seconds.
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are shared with gpu-check

on_card=(first bench conformance large parity resume translation rounds ranks repeat sanitizer)
on_stand_in=(conformance large parity resume translation rounds ranks recipe diagnosis)
corpora=(multi30k/raw/{train,val,test_2016_flickr}.{en,de}.gz bible/train.{en,it}.gz)
quickstart=(quickstart --set 'directions=[en>it]' --set 'data.test=[]')

# limit_of prints a stage's seconds. Those of first and bench together are under ten minutes, like each other stage's.
limit_of() {
  case $1 in
    first) echo 175 ;;
    bench) echo 410 ;;
    *) echo 570 ;;
  esac
}

# exits is true if a command ends with the given status.
exits() {
  "${@:2}"
  [ $? = "$1" ]
}

# says is true if a command prints a line that matches.
says() {
  local output
  output=$("${@:2}" 2>&1)
  echo "$output"
  grep -qE -- "$1" <<<"$output"
}

same_model() {
  cmp "$1/model/model.safetensors" "$2/model/model.safetensors"
}

# holds is true if a condition on numbers is.
holds() {
  awk "BEGIN { exit !($1) }"
}

# recorded keeps the JSON that a command prints.
recorded() {
  "$@" | tee -a "$out/bench.jsonl"
}

# workload sets the preset, the files and the vocabulary of tiny, base or gru.
workload() {
  preset=transformer-$1 files=("$data"/bible/train.{en,it}.gz) vocabulary=16000
  [ "$1" != gru ] || preset=gru
  [ "$1" != tiny ] || files=("$data"/multi30k/raw/train.{en,de}.gz) vocabulary=8000
}

# bench NAME FLAG... runs tolk bench on a workload.
bench() {
  workload "$1"
  "$tolk" bench "$preset" "${files[@]}" --vocabulary "$vocabulary" --device cuda "${@:2}"
}

multi30k() {
  "$tolk" train multi30k-en-de --set "data.root=$data/multi30k/raw" "$@"
}

bleu_of() {
  tr -d ' \n' <"$1/results.json" | sed -nE 's/.*"tests":\[\{[^}]*"bleu":([0-9.]+).*/\1/p'
}

# verify SECONDS NAME TOKENS spends most of its time on the CPU's side.
verify() {
  check "$1" "an update of $2 on $3 tokens is the CPU's" bench "$2" --verify --tokens "$3"
}

stage_first() {
  local start bleu
  verify 20 tiny 4096 # the driver compiles the kernels here
  verify 10 tiny 25000
  verify 15 base 4096
  verify 35 base 25000
  verify 15 gru 4096
  verify 40 gru 25000
  start=$(date +%s.%N)
  TOLK_CACHE=$PWD/cache check 40 "Multi30k trains" multi30k --device cuda --out run || return
  bleu=$(bleu_of run)
  expect "BLEU is ${bleu:-missing}, not 35" holds "${bleu:-0} >= 35" || return
  recorded awk "BEGIN { printf \"{\\\"multi30k_seconds\\\": %.1f, \\\"bleu\\\": $bleu}\\n\", $(date +%s.%N) - $start }"
}

peer() {
  "${PYTHON:-python3}" "$repository/scripts/torch_peer.py" "$@" --device cuda
}

# train_peer NAME TOKENS... times PyTorch in each mode, on tolk's subwords.
train_peer() {
  workload "$1"
  "$tolk" bpe learn "${files[@]}" --size "$vocabulary" --out "$1.bpe" &&
    gzip -dc "${files[0]}" | "$tolk" bpe encode "$1.bpe" --ids >"$1.source" &&
    gzip -dc "${files[1]}" | "$tolk" bpe encode "$1.bpe" --ids >"$1.target" &&
    peer "$1" "$1.source" "$1.target" --ids --all-modes --optimizer adamw muon --time 1 --tokens "${@:2}"
}

# tolk comes first, and the peer's slowest compilation last, so that a time-out loses the least.
stage_bench() {
  local job name tokens sentences=2048
  for job in "tiny 4096" "base 4096" "base 25000" "gru 4096"; do
    read -r name tokens <<<"$job"
    check 10 "tolk trains $job with AdamW" recorded bench "$name" --tokens "$tokens" --time 2s
    check 11 "tolk trains $job with Muon" recorded bench "$name" --tokens "$tokens" --time 2s --optimizer muon --kernels
  done
  check 15 "tolk translates" recorded bench base --translate --sentences $sentences --time 1s --export exported
  check 15 "the peer multiplies" recorded peer gemm
  check 35 "the peer translates" recorded peer generate exported "$data/bible/train.en.gz" --sentences $sentences
  check 35 "the peer trains gru" recorded train_peer gru 4096
  check 90 "the peer trains tiny" recorded train_peer tiny 4096
  check 135 "the peer trains base" recorded train_peer base 4096 25000
  expect "the table of targets" "${PYTHON:-python3}" "$repository/scripts/gpu_targets.py" "$out/bench.jsonl"
}

# A fault fails all later work in its process, so each failed case runs again in one of its own.
examine() {
  local precision name
  "$tolk" doctor --device cuda "$@" | tee doctor.txt && return
  sed -nE 's/^FAIL (\w+) "([^"]*)".*/\1 \2/p' doctor.txt | while read -r precision name; do
    expect "$precision $name" "$tolk" doctor --device cuda --precision "$precision" --case "$name" | grep FAIL
  done
  return 1
}

stage_conformance() {
  check 570 "tolk doctor" examine
}

stage_large() {
  local name
  check 390 "tolk doctor --large" examine --large ${emulate:+--precision bf16}
  [ -z "$emulate" ] || return 0
  for name in tiny base gru; do
    check 60 "an update of $name in float32 is the CPU's" bench "$name" --verify --precision float32
  done
}

# run_tests PROGRAM PATTERN gives each test a process of its own.
run_tests() {
  local test
  "$bin/$1" -test.list "$2" | grep ^Test >tests.txt || return
  while read -r test; do
    expect "$test" "$bin/$1" -test.v -test.run "^$test\$" </dev/null 2>&1 | grep -vE '^(=== |PASS$)'
  done <tests.txt
  return 0
}

stage_parity() {
  check 570 "the tests of the device run" run_tests cuda.test .
}

stage_resume() {
  local steps=500
  [ -z "$emulate" ] || steps=6
  local train=("$tolk" train "${quickstart[@]}" --set 'data.dev=[]' --set model.layers=1 --set model.width=32
    --set model.heads=1 --set train.batch_tokens=64 --set train.warmup_steps=2 --set "train.max_steps=$steps")
  check 90 "an unbroken run" "${train[@]}" --device cuda --out unbroken
  check 90 "a run stops when asked" exits 75 "${train[@]}" --device cuda --out broken --stop-after 1ns
  check 90 "a stopped run continues" says 'continuing from step 1$' "${train[@]}" --device cuda --out broken
  expect "a stopped run ends as an unbroken one does" same_model unbroken broken
  check 90 "the CPU continues a GPU's run" says "continuing from step $steps" \
    "${train[@]}" --device cpu --out broken --set "train.max_steps=$((steps + 2))"
  check 90 "the GPU continues a CPU's run" says "continuing from step $((steps + 2))" \
    "${train[@]}" --device cuda --out broken --set "train.max_steps=$((steps + 4))"
  expect "and finishes it" grep -qE "\"steps\": *$((steps + 4))" broken/results.json
}

stage_translation() {
  local device=cuda lines=200 precision
  [ -z "$emulate" ] || device=cpu lines=3
  check 150 "the quickstart trains" \
    "$tolk" train "${quickstart[@]}" --set train.max_steps=200 --device "$device" --out run || return
  check 30 "its pairs are listed" "$tolk" data cat "${quickstart[@]}" >pairs.jsonl
  sed -nE "1,${lines}s/.*\"source\": ?\"([^\"]*)\".*/\1/p" pairs.jsonl >source.txt
  expect "there are sources" [ "$(wc -l <source.txt)" = "$lines" ]
  check 60 "the CPU translates" "$tolk" translate run --device cpu <source.txt >cpu.txt
  for precision in float32 auto; do
    check 150 "the GPU translates in $precision" \
      "$tolk" translate run --device cuda --precision "$precision" <source.txt >"$precision.txt"
  done
  expect "float32 gives the CPU's lines" diff cpu.txt float32.txt
  expect "half precision gives 95% of the CPU's lines" [ "$(diff cpu.txt auto.txt | grep -c '^<')" -le $((lines / 20)) ]
}

stage_rounds() {
  local steps=50 lines=1000 device=cuda
  [ -z "$emulate" ] || steps=2 lines=4 device=cpu
  cat >rounds.yaml <<EOF
data:
  root: builtin:quickstart
  train: [{languages: [en, it], path: "train.{lang}"}]
  monolingual: [{language: it, path: dev.it, max_lines: $lines}]
  dev: []
bpe: {size: 500}
model: {layers: 1, width: 32, heads: 1}
EOF
  check 200 "the reverse model trains" "$tolk" train rounds.yaml --set 'directions=[it>en]' \
    --set 'data.monolingual=[]' --set train.max_steps=200 --set train.batch_tokens=512 --device "$device" \
    --out reverse || return
  check 300 "a round ends" says 'round 1 is finished' "$tolk" train rounds.yaml --set "train.max_steps=$steps" \
    --set train.batch_tokens=64 --set backtranslation.rounds=1 --set backtranslation.model=reverse \
    --set backtranslation.top_k=10 --device cuda --out run
  expect "it made pairs" grep -q . run/rounds/1-synthetic/*.en.txt
  expect "it trained on the GPU" grep -qE '"device": ?"cuda' run/rounds/1/manifest.json
}

test_ranks() {
  if says 'there is no cuda:1' "$tolk" doctor --device cuda:1 --case "update of a step" >/dev/null; then
    echo "skipped: this machine has one GPU"
    return
  fi
  TOLK_TEST_GPUS=cuda:0,1 run_tests tolk.test ^TestRanks
}

stage_ranks() {
  [ -z "$emulate" ] || export STANDIN_DEVICES=2 TOLK_TEST_STEPS=8
  check 570 "the tests of ranks run" test_ranks
}

stage_repeat() {
  check 250 "the first run" multi30k --device cuda --out first
  check 250 "the second run" multi30k --device cuda --out second
  expect "two runs are identical" same_model first second
}

sanitize() {
  local sanitizer
  sanitizer=$(command -v compute-sanitizer || echo "${CUDA_HOME:-/usr/local/cuda}/bin/compute-sanitizer")
  "$sanitizer" --tool "$1" --error-exitcode 1 --report-api-errors no "${@:2}"
}

# The card's own precision is bf16 from Ampere on. The kernels of fp16 differ only in their conversions and products.
stage_sanitizer() {
  local tool precision=bf16
  [ -n "$planning" ] || "$tolk" doctor --device cuda --precision bf16 --case "update of a step" || precision=fp16
  check 90 "memcheck of graphs and search" \
    sanitize memcheck "$bin/cuda.test" -test.run 'ReplayOverNaN|BeamSearch/aligned'
  for tool in memcheck synccheck racecheck; do
    check 130 "$tool in $precision" sanitize "$tool" "$tolk" doctor --device cuda --precision "$precision"
  done
  check 90 "memcheck in fp16" sanitize memcheck "$tolk" doctor --device cuda --precision fp16
}

# follows is true if two runs have the same number of losses, at least five, each within 0.5% of the other's.
follows() {
  paste <(grep -oE '"loss": ?[^,}]*' "$1/metrics.jsonl") <(grep -oE '"loss": ?[^,}]*' "$2/metrics.jsonl") |
    tr -d '"los:' | awk '
      { print "loss", $1, "against", $2 }
      !(NF == 2 && $1 > 0.995 * $2 && $1 < 1.005 * $2) { wrong = 1 }
      END { exit wrong || NR < 5 }'
}

stage_recipe() {
  local raw=$data/multi30k/raw lines='languages: [en, de], max_lines: 3'
  local cut=(--set train.max_steps=4 --set train.batch_tokens=128 --set train.warmup_steps=2 --set train.log_every=1
    --set "data.dev=[{name: val, path: '$raw/val.{lang}.gz', $lines}]" --set translate.max_length_ratio=0.5
    --set "data.test=[{name: flickr2016, path: '$raw/test_2016_flickr.{lang}.gz', $lines}]")
  if [[ -z $planning && ! -d $raw ]]; then
    echo "skipped: there is no $raw; set TOLK_DATA"
    return
  fi
  check 300 "the recipe runs on the GPU" multi30k "${cut[@]}" --device cuda --out gpu
  check 60 "and on the CPU" multi30k "${cut[@]}" --device cpu --precision float32 --out cpu
  expect "it was on the GPU" grep -qE '"device": ?"cuda' gpu/manifest.json
  expect "it has a test score" [ -n "$(bleu_of gpu)" ]
  expect "its losses follow the CPU's" follows gpu cpu
  check 90 "an update of tiny is the CPU's" bench tiny --verify --tokens 256
  check 90 "tolk bench has a table of kernels" says '^cross_entropy +1 ' bench tiny --tokens 64 --time 1ms --kernels
}

stage_diagnosis() {
  local doctor=("$tolk" doctor --case "update of a step") driverless=(env -u LD_LIBRARY_PATH)
  check 30 "no driver" says 'libcuda.so.1 is missing' "${driverless[@]}" "${doctor[@]}"
  check 30 "no driver is no failure" exits 0 "${driverless[@]}" "${doctor[@]}"
  check 30 "no driver, yet it trains" says '"device": ?"cpu' "${driverless[@]}" "$tolk" bench --tokens 64 --time 1ms
  check 30 "no card" says 'CUDA_VISIBLE_DEVICES' env STANDIN_DEVICES=0 "${doctor[@]}"
  check 30 "an old driver" says 'CUDA 11.8.*install driver 525' env STANDIN_DRIVER=11080 "${doctor[@]}"
  check 30 "an old driver is no reason to use the CPU" exits 1 env STANDIN_DRIVER=11080 "$tolk" bench
  check 30 "no cuBLASLt" says 'TOLK_CUBLAS.*libcublasLt' env TOLK_CUBLAS="$PWD" "${doctor[@]}"
  check 30 "no such card" says 'there is no cuda:1' "${doctor[@]}" --device cuda:1
  check 30 "a card that computes nothing" says 'failed its self-check' env STANDIN_COUNT_ONLY=1 "$tolk" bench
}
