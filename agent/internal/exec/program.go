package exec

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/psimesh/psimesh/proto/section"
)

// maxCargoBytes bounds the files that travel to every host.
const maxCargoBytes = 256 << 20

var errNotAllowed = section.Errorf("kind", "exec runs a program that the scenario names; "+
	"if you trust it, pass --allow-exec on each machine that runs it")

// Program holds the keys that both kinds have, and the one process that serves
// all agents of a host.
type Program struct {
	Command  []string         `json:"command,omitempty" doc:"the program and its arguments, such as [python3, mine.py]; no shell reads them, and an argument that names a file beside the scenario is sent along"`
	Script   section.File     `json:"script,omitempty" doc:"a file that is sent to each host and added to the command; with no command, it is run itself"`
	Files    []section.File   `json:"files,omitempty" doc:"other files to put beside the script, in the program's working folder"`
	Params   map[string]any   `json:"params,omitempty" doc:"your own keys, passed in every request"`
	Timeout  section.Duration `json:"timeout" doc:"how long the program may take to answer one batch"`
	Encoding string           `json:"encoding,omitempty" enum:"json,arrays" doc:"how numbers reach the program: as JSON text (the default), or as binary arrays, which is much faster"`
	Draws
	Scoring

	allowed bool
	section any // the task or strategy that holds this
	log     *zap.Logger
	cargo   []byte // a zip archive of the script and the files

	once  sync.Once
	child *child
	err   error
}

// Validate implements section.Validator.
func (p *Program) Validate() error {
	if len(p.Command) == 0 && p.Script == "" {
		return section.Errorf("command", "name the program to run, as in `command: [python3, mine.py]`")
	}
	if p.Timeout == 0 {
		return section.Errorf("timeout", "want more than zero, such as 30s")
	}
	if err := p.needArrays(map[string]bool{"normals": p.Normals > 0, "uniforms": p.Uniforms > 0, "curves": len(p.CurveNames) > 0}); err != nil {
		return err
	}
	seen := map[string]section.File{}
	for _, file := range p.carried() {
		if other, ok := seen[baseName(file)]; ok {
			return section.Errorf("files", "%q and %q would have the same name in the program's working folder", other, file)
		}
		seen[baseName(file)] = file
	}
	return nil
}

func (p *Program) arrays() bool { return p.Encoding == "arrays" }

// needArrays refuses, in the JSON encoding, those of the keys that are set.
func (p *Program) needArrays(set map[string]bool) error {
	for _, key := range slices.Sorted(maps.Keys(set)) {
		if set[key] && !p.arrays() {
			return section.Errorf(key, "this needs `encoding: arrays`")
		}
	}
	return nil
}

// LogTo says where the program's stderr goes. Call it before the program starts.
func (p *Program) LogTo(log *zap.Logger) { p.log = log }

func (p *Program) carried() []section.File {
	if p.Script == "" {
		return p.Files
	}
	return append([]section.File{p.Script}, p.Files...)
}

func baseName(file section.File) string { return filepath.Base(string(file)) }

// Load implements section.Carrier.
func (p *Program) Load(files section.Files) ([]byte, error) {
	if !p.allowed {
		return nil, errNotAllowed
	}
	if p.cargo != nil {
		return p.cargo, nil
	}
	var cargo bytes.Buffer
	archive, room := zip.NewWriter(&cargo), &io.LimitedReader{N: maxCargoBytes + 1}
	for _, file := range p.carried() {
		if err := addFile(archive, files, file, room); err != nil {
			if file == p.Script {
				return nil, section.Within("script", err)
			}
			return nil, section.Within("files", err)
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	p.cargo = cargo.Bytes()
	return p.cargo, nil
}

// Locate implements section.Locator. It makes `command: [python3, mine.py]` work, by listing under
// files each argument that names one.
func (p *Program) Locate(find func(word string) (section.File, bool)) error {
	for i, word := range p.Command {
		file, found := find(word)
		listed := slices.ContainsFunc(p.carried(), func(f section.File) bool { return baseName(f) == filepath.Clean(word) })
		if !found || filepath.IsAbs(word) || listed || i == 0 && word == baseName(file) {
			continue
		}
		if i == 0 {
			// An interpreter, such as that of a virtual environment, would not survive the move.
			return section.Errorf("command", "%q is relative to the scenario, but the program runs in a folder of its own on each host; "+
				"give an absolute path that every host has or, to send the program itself along, name it as `script`", word)
		}
		p.Command[i] = baseName(file)
		if !slices.Contains(p.carried(), file) {
			p.Files = append(p.Files, file)
		}
	}
	return nil
}

func addFile(archive *zip.Writer, files section.Files, name section.File, room *io.LimitedReader) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	header := &zip.FileHeader{Name: baseName(name)}
	header.SetMode(0o755)
	entry, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	room.R = file
	if _, err = io.Copy(entry, room); err == nil && room.N == 0 {
		err = fmt.Errorf("with %q the files pass %d MiB; keep large data on each host, and pass its path in `params`", name, maxCargoBytes>>20)
	}
	return err
}

// Unload implements section.Carrier.
func (p *Program) Unload(cargo []byte) { p.cargo = cargo }

// running starts the process on first use.
func (p *Program) running() (*child, error) {
	if !p.allowed {
		return nil, errNotAllowed
	}
	p.once.Do(func() { p.child, p.err = p.start() })
	return p.child, p.err
}

func (p *Program) start() (*child, error) {
	command := slices.Clone(p.Command)
	if p.Script != "" {
		command = append(command, "."+string(filepath.Separator)+baseName(p.Script))
	}
	var setup any
	if p.arrays() {
		keys, err := json.Marshal(p.section)
		if err != nil {
			return nil, err
		}
		setup = map[string]any{"op": "setup", "section": json.RawMessage(keys)}
	}
	return start(command, p.cargo, time.Duration(p.Timeout), setup, p.log)
}

// do has the program do one job.
func (p *Program) do(j *job) error {
	child, err := p.running()
	if err != nil {
		return err
	}
	return child.submit(j)
}

var errClosed = errors.New("was stopped with the run")

// Close ends the process, and any call that waits for it.
func (p *Program) Close() error {
	p.once.Do(func() { p.err = fmt.Errorf("the program %w", errClosed) })
	if p.child != nil {
		_ = p.child.stop(errClosed) // whoever called the program has had its errors
	}
	return nil
}
