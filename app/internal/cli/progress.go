package cli

import (
	"context"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/psimesh/psimesh/app/internal/launch"
	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/internal/logs"
)

const (
	barPeriod   = 100 * time.Millisecond
	plainPeriod = 5 * time.Second
	eraseLine   = "\r\x1b[K"
)

// screen keeps a progress bar below whatever else is written to a terminal.
type screen struct {
	out io.Writer
	mu  sync.Mutex
	bar string
	// written says that lines have been written since the last blank one.
	written bool
}

func (s *screen) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written = true
	if s.bar == "" {
		return s.out.Write(text)
	}
	_, err := io.WriteString(s.out, eraseLine+string(text)+s.bar)
	return len(text), err
}

// endParagraph sets what was written apart from what follows.
func (s *screen) endParagraph() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.written {
		s.written = false
		fmt.Fprintln(s.out)
	}
}

func (s *screen) setBar(bar string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if bar != s.bar {
		s.bar = bar
		fmt.Fprint(s.out, eraseLine+bar)
	}
}

// follow shows progress until stop is called: as a bar on a terminal, and else as a line now and then.
func (s *screen) follow(progress func() report.Progress) (stop func()) {
	period := plainPeriod
	show := func() { fmt.Fprintf(s, "  %v\n", progress()) }
	if logs.Columns(s.out) > 0 {
		period = barPeriod
		show = func() { s.setBar(bar(progress(), logs.Columns(s.out), logs.PaintFor(s.out))) }
	}
	return launch.InBackground(func(ctx context.Context) {
		for tick := time.Tick(period); ; {
			select {
			case <-tick:
				show()
			case <-ctx.Done():
				s.setBar("")
				return
			}
		}
	})
}

// bar never fills its line, since a line that wraps cannot be erased.
func bar(p report.Progress, columns int, paint logs.Paint) string {
	const roomForText, widest = 66, 30
	width := min(columns-roomForText, widest)
	if p.Rounds == 0 || width < 5 {
		return fmt.Sprintf("  %.*s", max(columns-3, 0), p)
	}
	full := min(width*p.Round/p.Rounds, width)
	return fmt.Sprintf("  %s%s %.*s", paint.Accent(strings.Repeat("█", full)), paint.Faint(strings.Repeat("░", width-full)), columns-width-4, p)
}

// solveProgress shows a search for weights that takes long.
func (a *app) solveProgress() func(iteration int, gap float64) {
	var next time.Time
	last := math.MaxInt
	return func(iteration int, gap float64) {
		now := time.Now()
		if iteration <= last { // another search has begun
			next = now.Add(time.Second)
		}
		last = iteration
		if now.After(next) {
			next = now.Add(2 * time.Second)
			fmt.Fprintf(a.stderr, "designing weights: iteration %d, gap %.4g\n", iteration, gap)
		}
	}
}
