//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```.*?^```$")
	linkTarget  = regexp.MustCompile(`\]\(([^)\s:]+)\)`) // a colon would make it a URL
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob("../docs/*.md")
	testkit.NoError(t, err)
	pages = append(pages, "../README.md", "../CHANGELOG.md", "../CONTRIBUTING.md")
	linked := map[string]bool{"../README.md": true}
	for _, page := range pages {
		for _, link := range linkTarget.FindAllStringSubmatch(prose(t, page), -1) {
			file, anchor, _ := strings.Cut(link[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if page == "../README.md" {
				linked[target] = true
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link[1], err)
			} else if anchor != "" && !hasAnchor(prose(t, target), anchor) {
				t.Errorf("%s links to %s, but there is no such heading", page, link[1])
			}
		}
	}
	for _, page := range pages {
		if !linked[page] {
			t.Errorf("the README does not link to %s", page)
		}
	}
}

// prose returns a page without its code, where # begins a comment.
func prose(t *testing.T, page string) string {
	text, err := os.ReadFile(page)
	testkit.NoError(t, err)
	return fencedBlock.ReplaceAllString(string(text), "")
}

// hasAnchor names headings as GitHub does.
func hasAnchor(text, anchor string) bool {
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(match[1]), "")
		if strings.ReplaceAll(words, " ", "-") == anchor {
			return true
		}
	}
	return false
}
