package translate

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/translate/neural"
	"github.com/tolk-mt/tolk/translate/system"
)

// Open loads a model folder or a run folder. The translator does not read the weights' file again,
// so that may then be replaced or removed.
func Open(dir string, chosen ...Setting) (*Translator, error) {
	return OpenEnsemble([]string{dir}, chosen...)
}

// OpenEnsemble is [Open] for models that translate together; see [model.Ensemble].
func OpenEnsemble(dirs []string, chosen ...Setting) (*Translator, error) {
	var folders []system.Folder
	for _, dir := range dirs {
		folder, err := findFolder(dir)
		if err != nil {
			return nil, err
		}
		folders = append(folders, folder)
	}
	return openFolders(folders, chosen)
}

// OpenFS is [Open] for the root of a file system, such as an embedded one.
func OpenFS(fsys fs.FS, chosen ...Setting) (*Translator, error) {
	root, err := fs.Sub(fsys, modelPath(fsys))
	if err != nil {
		return nil, err
	}
	return openFolders([]system.Folder{{FS: root, Name: "the model"}}, chosen)
}

// openFolders is where the kind of system is picked. Every stored one is neural.
func openFolders(folders []system.Folder, chosen []Setting) (*Translator, error) {
	return start(chosen, func(s system.Settings) (System, error) { return neural.Open(folders, s) })
}

// New copies a neural model's weights to a device.
func New(m *model.Model, chosen ...Setting) (*Translator, error) {
	return start(chosen, func(s system.Settings) (System, error) { return neural.New(m, s) })
}

// start returns a translator over the system that open makes with the chosen settings.
func start(chosen []Setting, open func(system.Settings) (System, error)) (*Translator, error) {
	var settings system.Settings
	for _, choose := range chosen {
		choose(&settings)
	}
	s, err := open(settings)
	if err != nil {
		return nil, err
	}
	t := FromSystem(s)
	t.threads = cmp.Or(settings.Threads, t.threads)
	return t, nil
}

// Load reads the neural model of a model folder or a run folder, and puts it on no device.
func Load(dir string) (*model.Model, error) {
	folder, err := findFolder(dir)
	if err != nil {
		return nil, err
	}
	m, err := model.Load(folder)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", folder.Name, err)
	}
	return m, nil
}

// runModel is the model folder within a run folder.
const runModel = "model"

// ModelDir returns the model folder of a run folder, or else dir itself.
func ModelDir(dir string) string { return filepath.Join(dir, modelPath(os.DirFS(dir))) }

func modelPath(folder fs.FS) string {
	if _, err := fs.Stat(folder, runModel+"/"+model.ConfigFile); err == nil {
		return runModel
	}
	return "."
}

func findFolder(dir string) (system.Folder, error) {
	dir = ModelDir(dir)
	if _, err := os.Stat(filepath.Join(dir, model.ConfigFile)); err != nil {
		const remedy = "name a model folder, or a run folder that has saved one"
		return system.Folder{}, fmt.Errorf("no model in %s (%w); %s", dir, err, remedy)
	}
	return system.Folder{FS: os.DirFS(dir), Name: dir}, nil
}
