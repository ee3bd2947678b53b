// Package train makes the updates of one training: the loop, its schedule, validation, the choice of the best
// model, and checkpoints. Package run makes whole runs of it, with the command's defaults.
//
// [Options] are final: nothing in them is left to choose, but for the two intervals that say so. A [Trainer]
// writes no file. It hands its rows, models and checkpoints to a [Recorder].
//
// A trainer that starts from a [Checkpoint] ends with the weights that it would have had without the interruption.
// Nothing that decides the weights or the best model depends on the clock or on the thread count. The clock only
// places checkpoints, paces the bar and measures speed.
package train
