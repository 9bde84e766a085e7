package deploy

import (
	"strings"
	"testing"
)

func TestNormaliseMovesCredentialsOutOfURLs(t *testing.T) {
	for typed, want := range map[string]Endpoint{
		"a:4222":                           {URLs: "nats://a:4222"},
		"a, tls://[::1]:1":                 {URLs: "nats://a,tls://[::1]:1"},
		"nats://me:s%2Fcret@a:1,b:2":       {URLs: "nats://a:1,nats://b:2", User: "me", Password: "s/cret"},
		"me:se@cret@a,me:se@cret@b":        {URLs: "nats://a,nats://b", User: "me", Password: "se@cret"},
		"wss://secret@example.com/a/route": {URLs: "wss://example.com/a/route", Token: "secret"},
	} {
		got := Endpoint{URLs: typed}
		if err := got.Normalise(); err != nil || got != want {
			t.Errorf("%s gives %+v and %v, want %+v", typed, got, err, want)
		}
		if public := got.WithoutSecrets(); public.Password+public.Token != "" {
			t.Errorf("%s leaves %+v to be written down", typed, public)
		}
	}
}

func TestErrorsRepeatNoPassword(t *testing.T) {
	for _, typed := range []string{
		"nats://me:secret@", "nats://me:secret/x@a", "nats://me:12/secret@a", "nats://me:12#secret@a", "nats://me:12?secret@a",
		"nats://me:secret%@a", "nats://me:secret,x@a", "http://me:secret@a", "me:secret@a,me:other@b", "me:secret@a,", "me:secret@a:port",
	} {
		e := Endpoint{URLs: typed}
		if err := e.Normalise(); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gives %v", typed, err)
		}
	}
}
