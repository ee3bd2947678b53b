// Package folder reads and writes the files of a run folder. It trains nothing, and draws nothing.
//
// The [Manifest] binds a folder to its settings and inputs, and is written before all else. The newest sound
// checkpoint is the truth about a training: the log and model/ are brought back in line with it. [Results] mark
// the run as finished. Each round of back-translation is a run folder of its own, within its run's.
//
// Every file but the log is replaced atomically, and one that people edit only while it is as tolk left it.
// Writing needs the lock that [Open] takes, and reading needs none. A folder of an earlier [Version] is migrated
// as it is read.
package folder
