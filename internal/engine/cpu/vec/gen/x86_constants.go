package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

var x86Tables = map[string]Mem{}

// table returns read-only memory, of any length.
//
// The linker aligns data to 32 bytes only, so in every other build a constant of 64 would lie across two cache lines,
// which makes an exponential take half as long again. AVX-512 therefore keeps one word of a constant whose lanes
// are all alike, and broadcastWords makes its readers spread it.
func (x x86) table(words ...uint32) Op {
	kind := "table"
	if x.wide && slices.Min(words) == slices.Max(words) {
		kind, words = "word", words[:1]
	}
	key := fmt.Sprint(words)
	if _, ok := x86Tables[key]; !ok {
		x86Tables[key] = GLOBL(fmt.Sprintf("%s%d", kind, len(x86Tables)), RODATA|NOPTR)
		for i, word := range words {
			DATA(4*i, U32(word))
		}
	}
	return x86Tables[key]
}

var (
	wordLoad    = regexp.MustCompile(`\tVMOVUPS +(word\d+<>)`)
	wordOperand = regexp.MustCompile(`\t(V\w+) +((?:\$\w+, )?word\d+<>)`)
)

// broadcastWords rewrites the instructions of a file that read a constant of one word.
func broadcastWords(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text = wordOperand.ReplaceAllFunc(text, func(instruction []byte) []byte {
		if wordLoad.Match(instruction) {
			return wordLoad.ReplaceAll(instruction, []byte("\tVBROADCASTSS $1"))
		}
		return wordOperand.ReplaceAll(instruction, []byte("\t$1.BCST $2"))
	})
	return os.WriteFile(path, text, 0o666)
}
