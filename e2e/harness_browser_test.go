package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/psimesh/psimesh/internal/testkit"
)

// tab is a headless Chromium that notes what its page fetches and throws.
type tab struct {
	t   testing.TB
	ctx context.Context

	mu              sync.Mutex
	fetched, thrown []string
}

func newTab(t testing.TB) *tab {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testkit.Program(t, "chromium")), chromedp.NoSandbox,
		chromedp.WindowSize(1200, 960), chromedp.WSURLReadTimeout(hangTimeout),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")) // the browser itself reaches nothing else
	takeHeavySlot(t)
	ctx, cancel := context.WithTimeout(context.Background(), hangTimeout)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := &tab{t: t, ctx: ctx}
	err := chromedp.Listen(ctx, func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			b.fetched = append(b.fetched, event.Request.URL)
		case *runtime.EventExceptionThrown:
			b.thrown = append(b.thrown, fmt.Sprintf("%+v", event.ExceptionDetails.Exception))
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func evaluate[T any](b *tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// await waits until an expression is true.
func (b *tab) await(expression string) {
	b.t.Helper()
	if page := evaluate[string](b, fmt.Sprintf(`new Promise(done => {
		const look = () => (%s) ? done("") : setTimeout(look, 50);
		setTimeout(() => done("the page says:\n" + document.body.innerText.slice(0, 3000)), %d);
		look();
	})`, expression, hangTimeout.Milliseconds()/2)); page != "" {
		b.t.Fatalf("gave up waiting for %s; %s", expression, page)
	}
}

// awaitText waits until an element holds a phrase.
func (b *tab) awaitText(selector, phrase string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.querySelector(%q)?.textContent.includes(%q)`, selector, phrase))
}

// click presses the mouse in the middle of what an expression finds, so that whatever covers it would take the click.
func (b *tab) click(expression string) {
	b.t.Helper()
	b.await(expression)
	at := evaluate[[]float64](b, fmt.Sprintf(`(e => { e.scrollIntoView({block: "nearest"}); const r = e.getBoundingClientRect(); return [r.x + r.width/2, r.y + r.height/2] })(%s)`, expression))
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// across returns the place that is a share of the way across an element, at half its height.
func (b *tab) across(selector string, share float64) (x, y float64) {
	b.t.Helper()
	b.await(first(selector))
	at := evaluate[[]float64](b, fmt.Sprintf(`(r => [r.x + %f*r.width, r.y + r.height/2])(%s.getBoundingClientRect())`, share, first(selector)))
	return at[0], at[1]
}

// point moves the mouse to a share of the way across an element.
func (b *tab) point(selector string, share float64) {
	b.t.Helper()
	x, y := b.across(selector, share)
	b.do(chromedp.MouseEvent(chromedp.MouseMoved, x, y))
}

func (b *tab) drag(selector string, from, to float64) {
	b.t.Helper()
	left, y := b.across(selector, from)
	right, _ := b.across(selector, to)
	b.do(chromedp.MouseEvent(chromedp.MousePressed, left, y, chromedp.ButtonLeft), chromedp.MouseEvent(chromedp.MouseMoved, right, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(chromedp.MouseReleased, right, y, chromedp.ButtonLeft))
}

// prefer sets the system's colour scheme: light or dark.
func (b *tab) prefer(scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	if err != nil {
		b.t.Fatal(err)
	}
}

// screenshot saves a screenshot for a person to look at, if PSIMESH_SCREENSHOTS names a folder.
func (b *tab) screenshot(name string) {
	b.t.Helper()
	if dir := os.Getenv("PSIMESH_SCREENSHOTS"); dir != "" {
		png, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		if err = errors.Join(err, os.WriteFile(filepath.Join(dir, name+".png"), png, 0o666)); err != nil {
			b.t.Fatal(err)
		}
	}
}

func button(within, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find(e => !e.hidden && e.textContent.startsWith(%q))`, within+" button", text)
}

func first(selector string) string { return fmt.Sprintf(`document.querySelector(%q)`, selector) }

// spot finds the agent or link with a label.
func spot(label string) string {
	return fmt.Sprintf(`[...document.querySelectorAll("#spots > *")].find(e => e.textContent === %q)`, label)
}

// stayedAt demands that the page threw nothing, and fetched only from under an address.
func (b *tab) stayedAt(address string) {
	b.t.Helper()
	address = withoutToken(address)
	b.mu.Lock()
	defer b.mu.Unlock()
	outside := slices.DeleteFunc(slices.Clone(b.fetched), func(url string) bool {
		return strings.HasPrefix(strings.TrimPrefix(url, "blob:"), address) || strings.HasPrefix(url, "data:")
	})
	if len(b.fetched) == 0 || len(outside) > 0 || len(b.thrown) > 0 {
		b.t.Errorf("of %d requests, these left %s: %q; the page threw %q", len(b.fetched), address, outside, b.thrown)
	}
	b.fetched = nil
}

// drawnCurve is the learning curve as the page shows it, read back through the labels of its axes.
type drawnCurve struct{ FirstRound, LastRound, FirstDB, LastDB float64 }

const readCurve = `(() => {
	const svg = document.querySelector("#learning-curve svg");
	const line = [...svg?.querySelectorAll('path[style*="stroke:#0072B2"]') ?? []].at(-1);
	if (!line || line.getAttribute("d").split("L").length < 20) return {};
	const labels = [...svg.querySelectorAll("text")].map(t => ({value: Number(t.textContent.replace("−", "-")), box: t.getBBox()})).filter(l => !isNaN(l.value));
	const xs = labels.filter(l => l.box.y === labels[0].box.y).map(l => [l.box.x + l.box.width/2, l.value]);
	const ys = labels.filter(l => l.box.y !== labels[0].box.y).map(l => [-l.box.y - l.box.height/2, l.value]);
	const on = ([a, b], at) => a[1] + (b[1] - a[1]) * (at - a[0]) / (b[0] - a[0]);
	const [first, last] = [line.getPointAtLength(0), line.getPointAtLength(line.getTotalLength())];
	return {FirstRound: on(xs, first.x), LastRound: on(xs, last.x), FirstDB: on(ys, first.y), LastDB: on(ys, last.y)};
})()`

// awaitCurve waits until a condition holds of the drawnCurve c.
func (b *tab) awaitCurve(condition string, args ...any) drawnCurve {
	b.t.Helper()
	b.await(fmt.Sprintf(`(c => c.LastRound > 0 && %s)(%s)`, fmt.Sprintf(condition, args...), readCurve))
	return evaluate[drawnCurve](b, readCurve)
}
