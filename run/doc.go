// Package run takes raw parallel text to a scored model in a run folder.
//
// [Run] prepares the data, trains with validation and checkpoints, and scores the test sets. Called
// again on the same folder it continues, and ends with the weights that it would have had without
// the interruption: nothing that decides the weights or the best model depends on the clock or on
// the thread count. The clock only places checkpoints, paces the bar and measures speed.
//
// The newest sound checkpoint is the truth about a run. metrics.jsonl and model/ are brought back
// in line with it on resume. Every other file is replaced atomically, and none is touched until
// the options and the corpus are known to match manifest.json.
//
// The report, the model card and the TensorBoard events are views of the folder: a [Record] reads it,
// and nothing reads them back. [Reproduce] trains a finished run again and compares the two.
package run
