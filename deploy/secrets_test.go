package deploy

import (
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestBrokersThatStartTogetherAgreeOnTheSecrets(t *testing.T) {
	dir, all := t.TempDir(), make([]Secrets, 8)
	var starting sync.WaitGroup
	for i := range all {
		starting.Go(func() {
			var err error
			if all[i], err = KeepSecrets(dir); err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	for _, secrets := range all {
		if !maps.Equal(secrets, all[0]) || len(slices.Compact(slices.Sorted(maps.Values(secrets)))) != len(holders) {
			t.Fatalf("one has %v, and another %v", all[0], secrets)
		}
	}
}

func TestAnEmptyPasswordIsRefused(t *testing.T) {
	dir := t.TempDir()
	if _, err := KeepSecrets(dir); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(PasswordFile(dir, Agent), []byte("\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := KeepSecrets(dir); err == nil || !strings.Contains(err.Error(), "is empty") {
		t.Errorf("got %v", err)
	}
}
