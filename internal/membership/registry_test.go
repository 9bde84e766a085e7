package membership_test

import (
	"encoding/json"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/deploy"
	"github.com/psimesh/psimesh/internal/machine"
	"github.com/psimesh/psimesh/internal/membership"
	"github.com/psimesh/psimesh/internal/testkit"
	"github.com/psimesh/psimesh/internal/transport"
	"github.com/psimesh/psimesh/proto"
)

func TestOnlyAHostOfTheSameBuildIsAdmitted(t *testing.T) {
	bus, subjects := (&deploy.MemoryBroker{}).Connect(), testkit.Must(proto.NewSubjects("test"))
	registry := testkit.Must(membership.NewRegistry(membership.RegistryConfig{Bus: bus, Subjects: subjects, Hosts: 1, Log: zap.NewNop()}))
	defer registry.Close(nil)
	welcomes := make(chan *transport.Message, 1)
	defer testkit.Must(bus.Subscribe(welcomes, subjects.Welcome(0)))()

	for _, build := range []string{"release v0.0.1 on amd64", "release " + machine.Release() + " on s390x", machine.Build()} {
		hello := testkit.Must(json.Marshal(proto.Hello{Version: proto.Version, Instance: 1, Build: build}))
		if err := bus.Publish(subjects.Hello(0), hello); err != nil {
			t.Fatal(err)
		}
		var welcome proto.Welcome
		if err := json.Unmarshal((<-welcomes).Data, &welcome); err != nil {
			t.Fatal(err)
		}
		named := strings.Contains(welcome.Refusal, build) && strings.Contains(welcome.Refusal, machine.Build())
		if same := build == machine.Build(); same != (welcome.Session != 0) || !same && !named {
			t.Errorf("%s got %+v", build, welcome)
		}
	}
}
