package model

// The names of the embeddings and of an output layer's weights. Tied embeddings take the place of all three tables.
const (
	tiedTable   = "embedding.weight"
	outputTable = "output_" + tiedTable
	outputBias  = "output.bias"
)

// tables are a network's embeddings, each [vocabulary, width]. Tied ones have one name.
type tables struct{ source, target, output Parameter }

func (c Config) tables() tables {
	return tables{c.table("source"), c.table("target"), c.table("output")}
}

func (c Config) table(use string) Parameter {
	p := Parameter{Name: tiedTable, Rows: c.Vocabulary, Cols: c.Architecture.Width, Role: Table}
	if !c.Architecture.TiedEmbeddings {
		p.Name = use + "_" + tiedTable
	}
	return p
}

// Embedding returns the "source", "target" or "output" table, [vocabulary, width].
func (m *Model) Embedding(use string) Matrix { return m.Weights[m.table(use).Name] }
