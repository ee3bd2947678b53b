// Package testbrowser drives one page of headless Chromium in a test, through the DevTools protocol on a pipe.
package testbrowser

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/internal/testenv"
)

// Object is a JSON object of the protocol.
type Object = map[string]any

// Browser is a page. Its methods fail the test that opened it, or the one given to [Browser.NewPage].
type Browser struct {
	*connection
	tb      testing.TB
	session string
}

type connection struct {
	commands io.Writer
	replies  *bufio.Reader
	id       int
}

// Open starts Chromium, which reaches only loopback and ends with the test. It skips the test without one.
func Open(tb testing.TB) *Browser {
	tb.Helper()
	if runtime.GOOS == "windows" {
		tb.Skip("a child process cannot be handed the protocol's pipes on Windows")
	}
	cmd := exec.Command(testenv.Program(tb, "chromium"), "--headless", "--remote-debugging-pipe",
		"--user-data-dir="+tb.TempDir(), "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "about:blank")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	b := &Browser{tb: tb}
	theirCommands, commands, err := os.Pipe()
	b.check(err)
	replies, theirReplies, err := os.Pipe()
	b.check(err)
	cmd.ExtraFiles = []*os.File{theirCommands, theirReplies}
	cmd.Stderr = io.Discard // so that Wait outlasts its children
	b.check(cmd.Start())
	tb.Cleanup(func() { b.check(errors.Join(commands.Close(), cmd.Wait(), replies.Close())) }) // it ends with its pipe
	b.check(errors.Join(theirCommands.Close(), theirReplies.Close()))
	b.check(replies.SetReadDeadline(time.Now().Add(5 * time.Minute)))
	b.connection = &connection{commands: commands, replies: bufio.NewReader(replies)}
	return b.NewPage(tb)
}

// NewPage opens another page, as for a subtest. The pages of one browser serve one goroutine at a time.
func (b *Browser) NewPage(tb testing.TB) *Browser {
	tb.Helper()
	page := &Browser{connection: b.connection, tb: tb}
	tab := page.Call("Target.createTarget", Object{"url": "about:blank"})
	tb.Cleanup(func() { page.try("Target.closeTarget", Object{"targetId": tab["targetId"]}) })
	attached := page.Call("Target.attachToTarget", Object{"targetId": tab["targetId"], "flatten": true})
	page.session = attached["sessionId"].(string)
	page.Call("Page.enable", nil)
	page.Call("Emulation.setFocusEmulationEnabled", Object{"enabled": true})
	return page
}

// Call sends a command and returns its result.
func (b *Browser) Call(method string, parameters Object) Object {
	b.tb.Helper()
	result, refusal := b.try(method, parameters)
	if refusal != nil {
		b.tb.Fatal(method, refusal)
	}
	return result
}

func (b *Browser) try(method string, parameters Object) (result, refusal Object) {
	b.tb.Helper()
	b.id++
	command, err := json.Marshal(struct {
		ID         int    `json:"id"`
		Method     string `json:"method"`
		Parameters Object `json:"params,omitempty"`
		Session    string `json:"sessionId,omitempty"`
	}{b.id, method, parameters, b.session})
	b.check(err)
	_, err = b.commands.Write(append(command, 0))
	b.check(err)
	for {
		var reply struct {
			ID            int
			Result, Error Object
		}
		message, err := b.replies.ReadBytes(0)
		b.check(err)
		b.check(json.Unmarshal(bytes.TrimSuffix(message, []byte{0}), &reply))
		if reply.ID == b.id {
			return reply.Result, reply.Error
		}
	}
}

func (b *Browser) check(err error) {
	b.tb.Helper()
	if err != nil {
		b.tb.Fatal(err)
	}
}
