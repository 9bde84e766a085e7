package e2e

import (
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/psimesh/psimesh/internal/testkit"
)

var dashboardAddress = regexp.MustCompile(`http://127\.0\.0\.1:\d+/\?token=[A-Z2-7]{26}`)

// dashboard waits for the address that a command prints.
func (p *process) dashboard() (url string) {
	p.t.Helper()
	eventually(p.t, "the page's address", func() bool {
		select {
		case <-p.exited:
			p.t.Fatalf("%q has exited:\n%s", p.cmd.Args[1:], &p.stderr)
		default:
		}
		url = dashboardAddress.FindString(p.stderr.String() + p.stdout.String())
		return url != ""
	})
	return url
}

// dashboardURL returns the address of a path of the page that a command printed.
func dashboardURL(t testing.TB, printed, path string, query ...string) string {
	t.Helper()
	address, err := url.Parse(printed)
	if err != nil {
		t.Fatal(err)
	}
	values := address.Query()
	for pair := range slices.Chunk(query, 2) {
		values.Set(pair[0], pair[1])
	}
	address.Path, address.RawQuery = path, values.Encode()
	return address.String()
}

// withoutToken returns the scheme, host and port of a page's address.
func withoutToken(printed string) string {
	address, _, _ := strings.Cut(printed, "/?")
	return address
}

// fetch makes a request with the given headers, of which Host may be one.
func fetch(t *testing.T, method, url, body string, headers ...string) (status int, answer string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	testkit.NoError(t, err)
	for header := range slices.Chunk(headers, 2) {
		if request.Header.Set(header[0], header[1]); header[0] == "Host" {
			request.Host = header[1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	testkit.NoError(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	testkit.NoError(t, err)
	return response.StatusCode, string(data)
}
