package relay

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"sync"
	"syscall"
	"testing"
)

// attach returns the two far ends of a new line.
func attach(t *testing.T, r *Relay, brokers <-chan net.Conn) (child, broker net.Conn) {
	t.Helper()
	files, err := r.Attach()
	if err != nil {
		t.Fatal(err)
	}
	child, broker = join(files[0], files[1]), <-brokers
	t.Cleanup(func() { closeAll(child, broker) })
	return child, broker
}

func start(t *testing.T) (*Relay, <-chan net.Conn) {
	t.Helper()
	brokers := make(chan net.Conn, 1)
	r, err := New(func() (net.Conn, error) {
		ours, theirs := net.Pipe()
		brokers <- theirs
		return ours, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r, brokers
}

func TestBytesCrossWholeAndInOrderWhileAnotherChildIsStuck(t *testing.T) {
	r, brokers := start(t)
	_, stuck := attach(t, r, brokers)
	go func() { _, _ = stuck.Write(make([]byte, 16*mostBytes)) }()

	var children sync.WaitGroup
	for seed := range byte(8) {
		child, broker := attach(t, r, brokers)
		go func() { _, _ = io.Copy(broker, broker) }()
		source := rand.NewChaCha8([32]byte{seed})
		sent := make([]byte, 20*mostBytes)
		_, _ = source.Read(sent)
		children.Go(func() {
			for rest, random := sent, rand.New(source); len(rest) > 0; {
				n, err := child.Write(rest[:min(1+random.IntN(1<<random.IntN(18)), len(rest))])
				if rest = rest[n:]; err != nil {
					t.Error(err)
					return
				}
			}
		})
		children.Go(func() {
			got := make([]byte, len(sent))
			if _, err := io.ReadFull(child, got); err != nil || !bytes.Equal(got, sent) {
				t.Errorf("seed %d: the echo differs, with error %v", seed, err)
			}
		})
	}
	children.Wait()
}

func TestAChildThatDoesNotReadHoldsTheBrokerBack(t *testing.T) {
	r, brokers := start(t)
	child, broker := attach(t, r, brokers)
	written := make(chan int)
	go func() {
		n, _ := broker.Write(make([]byte, 1000*mostBytes))
		written <- n
	}()
	// Each byte read makes room for about one more, however long the writer has had.
	const read = 100 * mostBytes
	if _, err := io.CopyN(io.Discard, child, read); err != nil {
		t.Fatal(err)
	}
	closeAll(child)
	if ahead := <-written - read; ahead > 32*mostBytes {
		t.Errorf("the relay took in %d bytes that the child had not read", ahead)
	}
}

func TestEitherEndSeesTheOtherHangUp(t *testing.T) {
	r, brokers := start(t)
	child, broker := attach(t, r, brokers)
	closeAll(child)
	if _, err := broker.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the broker read %v", err)
	}

	child, broker = attach(t, r, brokers)
	closeAll(broker)
	if _, err := child.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the child read %v", err)
	}
	if _, err := child.Write(make([]byte, 32*mostBytes)); !errors.Is(err, syscall.EPIPE) {
		t.Errorf("the child wrote with %v", err)
	}
}

func TestADialThatFailsLeavesNoFileOpen(t *testing.T) {
	refused := errors.New("refused")
	r, err := New(func() (net.Conn, error) { return nil, refused })
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	before, _ := os.ReadDir("/proc/self/fd")
	_, err = r.Attach()
	if after, _ := os.ReadDir("/proc/self/fd"); !errors.Is(err, refused) || len(after) > len(before) {
		t.Errorf("error %v, and %d open files after %d", err, len(after), len(before))
	}
}
