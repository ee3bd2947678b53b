// Package data takes corpus files to training batches.
//
// [Prepare] fetches and checks the files, holds out a dev set, drops unusable pairs, learns joint
// subwords and encodes the text into a memory-mapped store. [Prepared.NewSampler] then draws batches
// from it. Each task has a package of its own, which this one calls: read finds and parses files, clean
// judges pairs and holds out sets, inspect warns of faults, and batch mixes and draws.
//
// A source is the files that one path names. A column is one language of one corpus. A stream is one
// training corpus in one direction. An epoch is as many sentences as all streams keep together.
//
// Results depend on the files' contents and the options: never on the thread count, on
// where the files lie or on the state of the cache. Dev and test sets are never filtered or
// rewritten, and none of their sentences is trained on or shapes the subwords.
package data

// Preparing goes in four steps, each with a type: a layout is what the options come to, a preparation
// has found and hashed its files, a builder makes the passes over their text, and a Prepared maps the
// result from the cache.
