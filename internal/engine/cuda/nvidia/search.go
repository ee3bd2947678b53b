//go:build gpu

package nvidia

import (
	"os"
	"os/exec"
	"path/filepath"
)

// candidates lists the paths to try for a library, given the file or folder that the user chose, if any.
func candidates(chosen string, names ...string) (paths []string) {
	if info, err := os.Stat(chosen); err == nil && !info.IsDir() {
		return []string{chosen}
	}
	for _, folder := range libraryFolders(chosen) {
		for _, name := range names {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// libraryFolders lists where to look. An empty folder leaves the search to the system's loader.
func libraryFolders(chosen string) []string {
	if chosen != "" {
		return []string{chosen}
	}
	folders, home := []string{""}, os.Getenv("HOME")
	python, _ := exec.LookPath("python3") // containers often put an environment in PATH without activating it
	for _, root := range []string{
		os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), os.Getenv("VIRTUAL_ENV"),
		os.Getenv("CONDA_PREFIX"), filepath.Dir(filepath.Dir(python)),
		"/usr/local/cuda", "/opt/cuda", "/opt/conda", filepath.Join(home, ".local"), "/usr/local",
	} {
		if filepath.IsAbs(root) {
			wheels, _ := filepath.Glob(filepath.Join(root, "lib", "python3*", "*-packages", "nvidia", "*", "lib"))
			folders = append(append(folders, filepath.Join(root, "lib64"), filepath.Join(root, "lib")), wheels...)
		}
	}
	return folders
}
