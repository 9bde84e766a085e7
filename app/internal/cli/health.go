package cli

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/psimesh/psimesh/app/internal/metrics"
)

const healthTimeout = 10 * time.Second

// healthFlags let a supervisor or Prometheus ask a role how it is.
type healthFlags struct{ address string }

func (f *healthFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.address, "health", "", "serve /healthz, /readyz and /metrics over HTTP at `ADDR`, such as 127.0.0.1:7374")
}

// serveHealth answers until stop is called.
func (f *healthFlags) serveHealth(ready func() error, sources ...metrics.Source) (stop func(), err error) {
	if f.address == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", f.address)
	if err != nil {
		return nil, fmt.Errorf("--health: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics.Handler(sources...))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	server := &http.Server{Handler: mux, ReadTimeout: healthTimeout, WriteTimeout: healthTimeout, ErrorLog: log.New(io.Discard, "", 0)}
	go server.Serve(listener) //nolint:errcheck // it ends at Close
	return func() { _ = server.Close() }, nil
}

func healthCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "health ADDR",
		Short:  "Ask /readyz of the role that was given --health ADDR, in an image without curl",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := askHealth(args[0]); err != nil {
				return &exitError{exitUnmet, err}
			}
			return nil
		},
	}
}

func askHealth(address string) error {
	// Its own transport, since the default one would go through $HTTP_PROXY.
	client := http.Client{Timeout: healthTimeout, Transport: &http.Transport{}}
	answer, err := client.Get("http://" + address + "/readyz")
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	cause, err := io.ReadAll(io.LimitReader(answer.Body, 1024))
	if answer.StatusCode != http.StatusOK {
		return errors.New(strings.TrimSpace(string(cause)))
	}
	return err
}
