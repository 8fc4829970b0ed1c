//go:build e2e

package report

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/safetext"
)

// tab is a report, open in headless Chromium.
type tab struct {
	*testing.T
	ctx      context.Context
	requests atomic.Int32
}

func openTab(t *testing.T, r Report) *tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopWaiting := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(stopWaiting)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)

	b, page := &tab{T: t, ctx: ctx}, render(t, r, HTML, Style{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		b.requests.Add(1)
		_, err := io.WriteString(w, page)
		assert.NoError(t, err)
	}))
	t.Cleanup(server.Close)
	require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(1280, 1000), chromedp.Navigate(server.URL)),
		"this test needs chromium on PATH, or its path in CHROMIUM")
	return b
}

func evaluate[T any](b *tab, expression string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	require.NoError(b, err)
	return value
}

func (b *tab) press(keys string) {
	b.Helper()
	require.NoError(b, chromedp.Do(b.ctx, chromedp.KeyEvent(keys)))
}

// tabTo presses Tab until the focus is on an element that matches.
func (b *tab) tabTo(selector string) {
	b.Helper()
	for range 30 {
		if b.press(kb.Tab); evaluate[bool](b, `document.activeElement.matches("`+selector+`")`) {
			return
		}
	}
	b.Fatalf("Tab does not reach %s", selector)
}

func (b *tab) visibleRows() int {
	b.Helper()
	return evaluate[int](b, `[...document.querySelectorAll("tbody tr")].filter(row => row.checkVisibility()).length`)
}

// photograph keeps a screenshot if SCREENSHOTS names a folder.
func (b *tab) photograph(name string) {
	b.Helper()
	if dir := os.Getenv("SCREENSHOTS"); dir != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		require.NoError(b, err)
		require.NoError(b, os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o600))
	}
}

func TestBrowserWorksByKeyboard(t *testing.T) {
	b := openTab(t, sample())
	require.Equal(t, 5, b.visibleRows())

	b.tabTo("a[data-cluster]")
	b.press(kb.Enter)
	assert.Equal(t, 4, b.visibleRows(), "a cluster's link shows its findings")

	b.tabTo("input")
	b.press("ENI-1 node")
	assert.Equal(t, 1, b.visibleRows(), "the search takes words in any order and case, and sees folded text")
	assert.Equal(t, "1 of 5 shown", evaluate[string](b, `document.querySelector("output").value`))

	b.tabTo("tbody summary")
	assert.NotContains(t, evaluate[string](b, `document.body.innerText`), "network-interface eni-1")
	b.press(kb.Enter)
	assert.Contains(t, evaluate[string](b, `document.body.innerText`), "network-interface eni-1")

	b.tabTo("button[type=reset]")
	b.press(kb.Enter)
	assert.Equal(t, 5, b.visibleRows())

	b.tabTo("select[name=status]")
	b.press("rem")
	assert.Equal(t, 2, b.visibleRows())
}

func TestBrowserKeepsHostileNamesAsTextAndLoadsNothing(t *testing.T) {
	b := openTab(t, withHostileNames(sample()))
	assert.Contains(t, evaluate[string](b, `document.body.innerText`), safetext.Line(hostile))
	assert.False(t, evaluate[bool](b, `"hacked" in window`))
	assert.Zero(t, evaluate[int](b, `performance.getEntriesByType("resource").length`))
	assert.True(t, evaluate[bool](b, `fetch("/").then(() => false, () => true)`), "the page's policy forbids requests")
	assert.EqualValues(t, 1, b.requests.Load())
	b.photograph("hostile")
}

// lowestContrast is WCAG's ratio, for the element whose text stands out least from what is behind it.
const lowestContrast = `(() => {
  const luminance = (colour) => colour.match(/[\d.]+/g).slice(0, 3).map((v) => v / 255)
    .map((v) => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
    .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (e) => { const c = getComputedStyle(e).backgroundColor; return c.endsWith(", 0)") && c.startsWith("rgba") ? behind(e.parentElement) : c; };
  return Math.min(...[...document.querySelectorAll("body *")].filter((e) => e.checkVisibility()).map((e) => {
    const [a, b] = [luminance(getComputedStyle(e).color), luminance(behind(e))];
    return Math.max(a, b) / Math.min(a, b);
  }));
})()`

func TestBrowserIsLegibleInBothSchemesAndOnAPhone(t *testing.T) {
	b := openTab(t, sample())
	evaluate[bool](b, `[...document.querySelectorAll("details")].every(details => details.open = true)`)
	backgrounds := map[string]bool{}
	for _, scheme := range []string{"light", "dark"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		require.NoError(t, err)
		backgrounds[evaluate[string](b, `getComputedStyle(document.body).backgroundColor`)] = true
		assert.GreaterOrEqual(t, evaluate[float64](b, lowestContrast), 4.5, scheme)
		b.photograph(scheme)
	}
	assert.Len(t, backgrounds, 2)

	require.NoError(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(390, 800)))
	assert.LessOrEqual(t, evaluate[int](b, `document.documentElement.scrollWidth`), 390)
	b.photograph("phone")
}

func TestBrowserFiltersAThousandFindings(t *testing.T) {
	b := openTab(t, large(1000))
	require.Equal(t, 1000, b.visibleRows())
	b.tabTo("input")
	b.press("00123")
	assert.Equal(t, 5, b.visibleRows())
	b.photograph("large")
}
