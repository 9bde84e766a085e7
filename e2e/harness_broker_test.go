//go:build unix

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/psimesh/psimesh/internal/testkit"
)

// natsServer starts an installed nats-server, which knows nothing of psimesh.
func (w *workspace) natsServer(address string, flags ...string) *process {
	w.t.Helper()
	host, port, _ := strings.Cut(address, ":")
	return w.startProgram(testkit.Program(w.t, "nats-server"), append([]string{"-a", host, "-p", port}, flags...)...).awaitStderr("Server is ready")
}

// embeddedServer starts a NATS server on loopback, within the test, and returns its URL.
func embeddedServer(t *testing.T, options *server.Options) string {
	t.Helper()
	options.Host, options.Port, options.NoSigs, options.AuthTimeout = "127.0.0.1", server.RANDOM_PORT, true, hangTimeout.Seconds()
	s, err := server.NewServer(options)
	testkit.NoError(t, err)
	s.Start()
	t.Cleanup(s.Shutdown)
	if !s.ReadyForConnections(hangTimeout) {
		t.Fatal("the server did not start")
	}
	return s.ClientURL()
}

// writeCertificate makes one for loopback, which signs itself and serves both ends.
func (w *workspace) writeCertificate() (cert, key string) {
	w.t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testkit.NoError(w.t, err)
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	template.Subject.CommonName = "test"
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	testkit.NoError(w.t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	testkit.NoError(w.t, err)
	return w.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}))),
		w.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})))
}

// configuredServer starts an installed nats-server with a configuration, and returns its address.
func (w *workspace) configuredServer(config string) string {
	address := unusedAddress(w.t)
	w.natsServer(address, "-c", w.write(strings.ReplaceAll(address, ":", "-")+".conf", config))
	return address
}
