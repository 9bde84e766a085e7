package dashboard

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
)

// tokenKey names the token in an address. No cookie holds it, since a browser
// would send that to every port of this machine, other users' servers too.
const tokenKey = "token"

// guard admits whoever has the token, and keeps other web sites from reaching
// the dashboard through the user's browser.
type guard struct {
	next       http.Handler
	token      string
	names      []string
	anyAddress bool
}

func (g guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	// Where the dashboard is open to the network, so are the metrics, under whatever name Prometheus knows this machine by.
	scraped := g.anyAddress && r.URL.EscapedPath() == "/metrics"
	switch {
	case !scraped && !g.allowsHost((&url.URL{Host: r.Host}).Hostname()):
		http.Error(w, "This dashboard is not served under that host name; name it with --page-url.", http.StatusForbidden)
	case crossSite(r):
		http.Error(w, "Other sites may not use this dashboard.", http.StatusForbidden)
	case public(r) || g.hasToken(r.URL):
		g.next.ServeHTTP(w, r)
	case r.Method == http.MethodGet && g.referrerHasToken(r):
		// Links in stored reports cannot hold the token, so it is handed on to them.
		query := r.URL.Query()
		query.Set(tokenKey, g.token)
		header.Set("Location", "?"+query.Encode())
		w.WriteHeader(http.StatusFound)
	default:
		http.Error(w, "This dashboard needs its token: open the whole address that psimesh printed when it started.", http.StatusForbidden)
	}
}

// public reports a request for the dashboard's own scripts and styles, or for the metrics.
func public(r *http.Request) bool {
	name := r.URL.EscapedPath()
	return (r.Method == http.MethodGet || r.Method == http.MethodHead) && (name == "/metrics" || path.Dir(name) == "/assets")
}

func (g guard) hasToken(address *url.URL) bool {
	return subtle.ConstantTimeCompare([]byte(address.Query().Get(tokenKey)), []byte(g.token)) == 1
}

func (g guard) referrerHasToken(r *http.Request) bool {
	from, err := url.Parse(r.Referer())
	return err == nil && g.hasToken(from)
}

// allowsHost refuses a name that another site could have pointed at this machine.
func (g guard) allowsHost(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil && (g.anyAddress || address.IsLoopback()) {
		return true
	}
	return host != "" && slices.ContainsFunc(g.names, func(name string) bool { return strings.EqualFold(name, host) })
}

// crossSite reports a request that another site has made. Following a link to the dashboard is not one.
func crossSite(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host {
		return true
	}
	site := r.Header.Get("Sec-Fetch-Site")
	return site != "" && site != "same-origin" && (r.Method != http.MethodGet || r.Header.Get("Sec-Fetch-Dest") != "document")
}
