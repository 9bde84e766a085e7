// Package dashboard serves runs to a browser: one while it goes on, or a folder of
// finished ones. Tabs ask for what they show, so none can hold a run up.
package dashboard

import (
	"cmp"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/psimesh/psimesh/app/internal/report"
	"github.com/psimesh/psimesh/internal/format"
)

//go:embed assets
var assets embed.FS

// requestTimeout bounds how long a stalled tab keeps its connection.
const requestTimeout = time.Minute

// Server listens for browsers. The methods of a nil one do nothing.
type Server struct {
	address url.URL // as browsers see it
	token   string
	http    *http.Server
}

// Serve listens at address, which is loopback if it names no host. PublicURL,
// if given, is how browsers reach it.
func Serve(address, publicURL string, handler http.Handler) (*Server, error) {
	public, err := url.Parse(publicURL)
	if publicURL != "" && (err != nil || public.Host == "") {
		return nil, fmt.Errorf("the dashboard's URL %s must look like http://127.0.0.1:8080", format.Quote(publicURL))
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = "", address
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("cannot serve the dashboard at %s: %w; give --page a free HOST:PORT, or off", format.Quote(address), err)
	}
	local := *listener.Addr().(*net.TCPAddr)
	token := rand.Text()
	g := guard{next: handler, token: token, names: []string{"localhost", host, public.Hostname()}, anyAddress: !local.IP.IsLoopback()}
	if local.IP.IsUnspecified() {
		local.IP = net.IPv4(127, 0, 0, 1)
	}
	if publicURL == "" {
		public = &url.URL{Scheme: "http", Host: local.String()}
	}
	s := &Server{address: *public, token: token, http: &http.Server{
		Handler: g, ReadTimeout: requestTimeout, WriteTimeout: requestTimeout, ErrorLog: log.New(io.Discard, "", 0),
	}}
	go s.http.Serve(listener) //nolint:errcheck // it ends at Close
	return s, nil
}

// URL opens the dashboard. It holds the token, so show it only to the user.
func (s *Server) URL() string {
	if s == nil {
		return ""
	}
	address := s.address
	address.Path = cmp.Or(address.Path, "/")
	address.RawQuery = url.Values{tokenKey: {s.token}}.Encode()
	return address.String()
}

// Address is URL without the token.
func (s *Server) Address() string { return s.address.String() }

// Close drops every connection at once.
func (s *Server) Close() {
	if s != nil {
		_ = s.http.Close()
	}
}

// newMux serves the dashboard's own files, and what it asks of the run that find gives.
func newMux(find func(*http.Request) (runView, error)) *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET /assets/", http.FileServerFS(assets))
	mux.HandleFunc("GET /assets/style.css", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "style.css", time.Time{}, strings.NewReader(report.Style))
	})
	for path, answer := range map[string]func(runView, url.Values) (any, error){
		"/state":   func(s runView, _ url.Values) (any, error) { return s.state(), nil },
		"/network": func(s runView, _ url.Values) (any, error) { return s.network(), nil },
		"/figures": func(s runView, query url.Values) (any, error) {
			have, _ := strconv.Atoi(query.Get("have")) // else it has none
			return s.figures(have), nil
		},
		"/curves": exploreCurves,
		"/logs":   func(s runView, query url.Values) (any, error) { return readLog(s, query) },
	} {
		mux.Handle("GET "+path, jsonHandler(func(r *http.Request) (any, error) {
			s, err := find(r)
			if err != nil {
				return nil, err
			}
			return answer(s, r.URL.Query())
		}))
	}
	return mux
}

func serveDashboard(w http.ResponseWriter, r *http.Request) {
	http.ServeFileFS(w, r, assets, "assets/page.html")
}

// jsonHandler answers with JSON, or with its error as plain text.
type jsonHandler func(*http.Request) (any, error)

func (answer jsonHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	value, err := answer(r)
	if errors.Is(err, errNoRun) {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // figures are mostly markup, and JSON is never read as a page
	_ = encoder.Encode(value)    // the tab has gone
}
