package system

import "io/fs"

// Folder holds a stored system.
type Folder struct {
	fs.FS
	// Name is what errors call it.
	Name string
}

// Settings say where a system runs. A zero field takes the default.
type Settings struct {
	Device    string
	Threads   int
	Precision string
	// Notice, unless nil, is told what a user should know about the choice of device.
	Notice func(string)
}
