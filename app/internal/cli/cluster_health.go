package cli

import (
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/spf13/cobra"
)

const healthyAnswer = "healthy\n"

// healthFlags let a container's health check ask a role how it is.
type healthFlags struct{ address string }

func (f *healthFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.address, "health", "", "answer health checks at `ADDR`, such as 127.0.0.1:7374")
}

// serveHealth answers each connection with one line, until stop is called.
func (f *healthFlags) serveHealth(healthy func() bool) (stop func(), err error) {
	if f.address == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", f.address)
	if err != nil {
		return nil, fmt.Errorf("--health: %w", err)
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if healthy() {
				fmt.Fprint(conn, healthyAnswer)
			}
			_ = conn.Close()
		}
	}()
	return func() { _ = listener.Close() }, nil
}

func healthCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "health ADDR",
		Short:  "Exit with 0 if the role that was given --health ADDR has its broker, and else with 1",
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
	const patience = 10 * time.Second
	conn, err := net.DialTimeout("tcp", address, patience)
	if err != nil {
		return err
	}
	defer conn.Close() //nolint:errcheck // only read from
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	answer, err := io.ReadAll(io.LimitReader(conn, int64(len(healthyAnswer))))
	if err == nil && string(answer) != healthyAnswer {
		err = errors.New("it has no broker")
	}
	return err
}
