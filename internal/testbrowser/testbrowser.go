// Package testbrowser lets tests use pages in the system's Chromium.
package testbrowser

import (
	"context"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/tolk-mt/tolk/internal/testenv"
)

// The size of a small phone's screen, in CSS pixels.
const PhoneWidth, PhoneHeight = 360, 640

// longestTest ends a test that waits for something that never comes.
const longestTest = 2 * time.Minute

// Start returns the context of a tab, in a browser with a new profile that ends with the test.
// It skips the test as [testenv.Program] does.
func Start(t *testing.T) context.Context {
	t.Helper()
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(testenv.Program(t, "chromium"))}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run",
		"disable-background-networking", "disable-component-update", "disable-sync",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, stopClock := context.WithTimeout(context.WithoutCancel(t.Context()), longestTest)
	t.Cleanup(stopClock)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return ctx
}

// Do takes the steps, and fails the test if one fails.
func Do(ctx context.Context, t *testing.T, steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(ctx, steps...); err != nil {
		t.Fatal(err)
	}
}

// Eval returns the value of a JavaScript expression.
func Eval[T any](ctx context.Context, t *testing.T, expression string) T {
	t.Helper()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	return value
}
