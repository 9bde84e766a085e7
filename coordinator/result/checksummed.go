package result

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/psimesh/psimesh/proto"
)

// formatLine begins a checksummed file. A SHA-256 follows, and then the data that it covers.
func formatLine(format int) string { return fmt.Sprintf("psimesh format %d\n", format) }

func (f *Folder) writeChecksummed(name string, data []byte) error {
	sum := sha256.Sum256(data)
	return f.writeDurably(name, func(w io.Writer) error {
		_, err := io.Copy(w, io.MultiReader(strings.NewReader(formatLine(Format)), bytes.NewReader(sum[:]), bytes.NewReader(data)))
		return err
	})
}

func readChecksummed(path string) (proto.Record, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return proto.Record{}, err
	}
	var format int
	_, _ = fmt.Fscanf(bytes.NewReader(data), "psimesh format %d\n", &format) // any other line is damage, below
	if err := checkFormat(path, format); err != nil {
		return proto.Record{}, err
	}
	data, ok := bytes.CutPrefix(data, []byte(formatLine(format)))
	if !ok || len(data) < sha256.Size || sha256.Sum256(data[sha256.Size:]) != [sha256.Size]byte(data) {
		return proto.Record{}, fmt.Errorf("%s: %w", path, proto.ErrDamaged)
	}
	return proto.Record{Format: format, Data: data[sha256.Size:]}, nil
}
