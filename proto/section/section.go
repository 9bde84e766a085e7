// Package section is the vocabulary of scenario sections. A kind's Go struct is
// at once its section, its reference page and what is shipped to hosts.
//
// The scenario reader takes these tags on a struct's fields:
//
//	json:"step_size"   the key; add ,omitempty where the zero value means "not set"
//	doc:"…"            one line for the reference page and for `psimesh init`
//	min:"0" max:"1"    inclusive bounds on a number, or on each number in a list
//	above:"0"          an exclusive lower bound
//	enum:"psi,state"   the words that a string may be
//	required:"true"    the key must be given
//	or:"Field"         the field beside it that takes a mapping, or a list in place of one value
//	scenario:"-"       no key of the scenario: the planner fills it in for the hosts
//
// Embedded structs are flattened. Defaults are whatever [Kind.New] returns.
package section

import (
	"encoding/json"
	"fmt"
)

// Kind is one entry of a [Table]. New returns a pointer to the kind's struct,
// with its defaults set.
type Kind[T any] struct {
	Name string
	Doc  string
	New  func() T
}

// Table lists the kinds that one section may choose from.
type Table[T any] []Kind[T]

// Names lists the kinds in the table's order.
func (t Table[T]) Names() []string {
	names := make([]string, len(t))
	for i, kind := range t {
		names[i] = kind.Name
	}
	return names
}

// Choose returns the named kind with its defaults.
func (t Table[T]) Choose(name string) (Choice[T], error) {
	for _, kind := range t {
		if kind.Name == name {
			return Choice[T]{Kind: name, Value: kind.New()}, nil
		}
	}
	return Choice[T]{}, Unknown("kind", name, t.Names())
}

// Unpack rebuilds on a host the section that the coordinator packed.
func (t Table[T]) Unpack(p Packed) (T, error) {
	choice, err := t.Choose(p.Kind)
	if err == nil {
		err = json.Unmarshal(p.JSON, choice.Value)
	}
	if carrier, ok := any(choice.Value).(Carrier); ok {
		carrier.Unload(p.Cargo)
	}
	return choice.Value, err
}

// Choice is a section together with the name of its kind.
type Choice[T any] struct {
	Kind  string
	Value T
}

// Packed is a section on its way to a host.
type Packed struct {
	Kind  string
	JSON  []byte
	Cargo []byte // a Carrier's files
}

// Carrier is a section whose files must reach the hosts, which may share no disk.
type Carrier interface {
	// Load runs on the coordinator, and may complete the section's keys.
	// Unload runs on each host.
	Load(Files) (cargo []byte, err error)
	Unload(cargo []byte)
}

// Pack prepares the section for shipping.
func (c Choice[T]) Pack(files Files) (Packed, error) {
	packed := Packed{Kind: c.Kind}
	var err error
	if carrier, ok := any(c.Value).(Carrier); ok {
		if packed.Cargo, err = carrier.Load(files); err != nil {
			return Packed{}, err
		}
	}
	if packed.JSON, err = json.Marshal(c.Value); err != nil {
		return Packed{}, fmt.Errorf("packing the %s section: %w", c.Kind, err)
	}
	return packed, nil
}

// Validator is implemented by sections with rules that tags cannot express.
// The scenario reader calls it once the section's keys are read.
type Validator interface {
	Validate() error
}
