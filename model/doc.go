// Package model describes neural translation models, and reads and writes their folders. It knows no device.
//
// A [Model] is a tokenizer, a template and a network. The tokenizer maps text to ids, and the template
// frames them; both are package subword's. The network follows from an [Architecture]. It is built as a
// Gorgonia graph, from the same code for training ([Model.TrainingGraph]) and for decoding
// ([Model.DecodingGraph]).
//
// A batch has no padding. Its sentences lie one after another as the rows of a [tokens, width]
// matrix, and spans say where each one is. Weight matrices are [outputs, inputs], as in PyTorch.
package model
