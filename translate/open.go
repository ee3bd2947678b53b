package translate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/shortlist"
)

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

// folder is a model folder, and what errors call it.
type folder struct {
	fs.FS
	name string
}

func findFolder(dir string) (folder, error) {
	dir = ModelDir(dir)
	if _, err := os.Stat(filepath.Join(dir, model.ConfigFile)); err != nil {
		return folder{}, fmt.Errorf("no model in %s (%w); name a model folder, or a run folder that has saved one", dir, err)
	}
	return folder{os.DirFS(dir), dir}, nil
}

// Load reads the model of a model folder or a run folder, and puts it on no device.
func Load(dir string) (*model.Model, error) {
	f, err := findFolder(dir)
	if err != nil {
		return nil, err
	}
	m, err := model.Load(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return m, nil
}

// Open loads a model folder or a run folder. The translator does not read the weights' file again,
// so that may then be replaced or removed.
func Open(dir string, chosen ...Setting) (*Translator, error) {
	return OpenEnsemble([]string{dir}, chosen...)
}

// OpenEnsemble is [Open] for models that translate together; see [model.Ensemble].
func OpenEnsemble(dirs []string, chosen ...Setting) (*Translator, error) {
	folders := make([]folder, len(dirs))
	for i, dir := range dirs {
		var err error
		if folders[i], err = findFolder(dir); err != nil {
			return nil, err
		}
	}
	return openFolders(folders, nil, chosen)
}

// OpenFS is [Open] for the root of a file system, such as an embedded one.
func OpenFS(fsys fs.FS, chosen ...Setting) (*Translator, error) {
	root, err := fs.Sub(fsys, modelPath(fsys))
	if err != nil {
		return nil, err
	}
	return openFolders([]folder{{root, "the model"}}, nil, chosen)
}

// openFolders maps the folders beyond those of the members, and copies all the weights to the device meanwhile.
func openFolders(folders []folder, members []*model.Model, chosen []Setting) (t *Translator, err error) {
	if len(members) < len(folders) {
		next := folders[len(members)]
		if mapErr := model.Map(next, func(m *model.Model) error {
			t, err = openFolders(folders, append(members, m), chosen)
			return nil
		}); mapErr != nil {
			return nil, fmt.Errorf("%s: %w", next.name, mapErr)
		}
		return t, err
	}
	m, err := model.Ensemble(members...)
	if err != nil {
		var names []string
		for _, f := range folders {
			names = append(names, f.name)
		}
		return nil, fmt.Errorf("%s: %w", strings.Join(names, ", "), err)
	}
	if t, err = New(m, chosen...); err == nil {
		t.shortlist = sync.OnceValues(func() (shortlist.Shortlist, error) { return readShortlist(folders, t.model) })
	}
	return t, err
}

// readShortlist returns that of the first folder which has one.
func readShortlist(folders []folder, m *model.Model) (s shortlist.Shortlist, err error) {
	for _, f := range folders {
		content, err := fs.ReadFile(f, shortlist.FileName)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			s, err = shortlist.Parse(content, m.BPE)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", f.name, shortlist.FileName, err)
		}
		return s, nil
	}
	name := "the model"
	if len(folders) > 0 {
		name = folders[0].name
	}
	return nil, fmt.Errorf("%s has no shortlist; make one with tolk shortlist MODEL CONFIG", name)
}
