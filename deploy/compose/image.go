package compose

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// Scratch is the base image that holds nothing.
const Scratch = "scratch"

// Packed is the makings of an image round a finished binary, such as a user's own.
type Packed struct {
	Tag        string // changes with the contents
	binary     []byte
	dockerfile string
}

var imageName = regexp.MustCompile(`^\w[\w./:@-]*$`)

// Pack checks that a binary can run on the base image.
func Pack(binaryPath, base string) (*Packed, error) {
	const remedy = "build it with `CGO_ENABLED=0 GOOS=linux go build`, and name the result with --binary"
	if !imageName.MatchString(base) {
		return nil, fmt.Errorf("%q is not the name of an image", base)
	}
	binary, err := os.ReadFile(binaryPath)
	if err != nil {
		return nil, err
	}
	program, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil {
		return nil, fmt.Errorf("%s is not a Linux program; %s", binaryPath, remedy)
	}
	if base == Scratch && slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return nil, fmt.Errorf("%s needs a C library, which an empty image lacks; %s, or give a --base that has one", binaryPath, remedy)
	}
	dockerfile := "FROM " + base + `
COPY --chown=65534:65534 credentials /credentials
COPY --chown=65534:65534 work /work
COPY psimesh /usr/local/bin/psimesh
USER 65534:65534
WORKDIR /work
ENTRYPOINT ["psimesh"]
`
	return &Packed{fmt.Sprintf("%.6x", sha256.Sum256(append(binary, dockerfile...))), binary, dockerfile}, nil
}

// Write fills a folder that `docker build` can take.
func (p *Packed) Write(dir string) error {
	for _, folder := range []string{"credentials/coordinator", "credentials/agent", "credentials/observer", "work"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o755); err != nil {
			return err
		}
	}
	binary := filepath.Join(dir, "psimesh")
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "Dockerfile"), []byte(p.dockerfile), 0o666),
		os.WriteFile(binary, p.binary, 0o755),
		os.Chmod(binary, 0o755), // whatever the umask, since other users run it
	)
}
