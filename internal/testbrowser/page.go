package testbrowser

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Visit goes to a URL. It does not wait for the page to load; [Browser.Await] does.
func (b *Browser) Visit(url string) { b.Call("Page.navigate", Object{"url": url}) }

// Resize sets the size of the screen, in CSS pixels.
func (b *Browser) Resize(width, height int) {
	b.Call("Emulation.setDeviceMetricsOverride",
		Object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600})
}

// Evaluate returns the value of a script, or of its promise, as text. In it, $ finds an element by its id.
// A script that fails, as one does between two pages, gives the error.
func (b *Browser) Evaluate(script string) string {
	b.tb.Helper()
	script = "{ const $ = id => document.getElementById(id); " + script + " }"
	parameters := Object{"expression": script, "returnByValue": true, "awaitPromise": true}
	result, refusal := b.try("Runtime.evaluate", parameters)
	if refusal != nil {
		return fmt.Sprint(refusal)
	}
	value := result["result"].(Object)
	if result["exceptionDetails"] != nil {
		return fmt.Sprint(value["description"])
	}
	return fmt.Sprint(value["value"])
}

// Await waits until a script has the wanted value.
func (b *Browser) Await(script, want string) {
	b.tb.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for b.Evaluate(script) != want {
		if time.Now().After(deadline) {
			b.tb.Fatalf("%s is %q, not %q", script, b.Evaluate(script), want)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Type enters text where the focus is.
func (b *Browser) Type(text string) { b.Call("Input.insertText", Object{"text": text}) }

var (
	keyCodes  = map[string]int{"Tab": 9, "Enter": 13, " ": 32, "ArrowUp": 38, "ArrowDown": 40, "a": 65, "v": 86}
	keyTexts  = map[string]string{"Enter": "\r", " ": " "}
	modifiers = map[string]int{"Control": 2, "Shift": 8}
)

// Press presses keys in turn, such as "Tab", "Shift+Tab", "Enter", "ArrowDown" or "Control+a".
func (b *Browser) Press(keys ...string) {
	b.tb.Helper()
	for _, key := range keys {
		held := 0
		if modifier, rest, found := strings.Cut(key, "+"); found {
			held, key = modifiers[modifier], rest
		}
		if keyCodes[key] == 0 {
			b.tb.Fatalf("the key %q has no code", key)
		}
		for _, event := range []string{"keyDown", "keyUp"} {
			b.Call("Input.dispatchKeyEvent", Object{
				"type": event, "key": key, "text": keyTexts[key],
				"windowsVirtualKeyCode": keyCodes[key], "modifiers": held,
			})
		}
	}
}

// Screenshot saves what is on the screen as NAME.png in the folder that $TOLK_SCREENSHOTS names, if any.
func (b *Browser) Screenshot(name string) {
	b.tb.Helper()
	dir := os.Getenv("TOLK_SCREENSHOTS")
	if dir == "" {
		return
	}
	image, err := base64.StdEncoding.DecodeString(b.Call("Page.captureScreenshot", nil)["data"].(string))
	b.check(err)
	b.check(os.WriteFile(filepath.Join(dir, name+".png"), image, 0o600))
}
