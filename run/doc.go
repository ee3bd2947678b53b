// Package run takes raw parallel text to a scored model in a run folder, as `tolk train` does.
//
// [Load] reads a configuration file or a recipe, with any overrides, and [Run.Train] trains it with the command's
// defaults. Called again on the same folder it continues, and ends with the weights that it would have had without
// the interruption. No file is touched until the settings and the corpus are known to match the folder's manifest.
//
// A configuration is resolved once, by [Run.Resolve]: a stored run gets back the defaults that it began with, the
// corpus is measured if any setting still waits for it, and those are chosen. The [Options] that come of it are
// final, and each package is handed its own part of them.
//
// [Evaluate] scores any translator as the end of a run does, and [Average] makes one model of several.
package run
