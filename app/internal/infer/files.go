package infer

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/series"
	"github.com/psimesh/psimesh/proto/section"
)

// None says that there is no column of times, or no code for a missing value.
const None = "none"

// readFiles feeds all files to one tomograph. A usual code for a missing value shows
// only once a file is read, and then all is read again without it.
func readFiles(ctx context.Context, files section.Files, names []string, options Options) (*feeder, error) {
	var taken []string
	for {
		f := &feeder{options: options, notes: slices.Clone(taken)}
		var codes []format.Code
		again := true
		for _, name := range names {
			found, rereadable, err := f.readFile(ctx, files, name)
			if err != nil {
				f.queue.abandon()
				return nil, err
			}
			codes = append(codes, found...)
			again = again && rereadable
		}
		usual := slices.IndexFunc(codes, func(c format.Code) bool { return c.Usual && !slices.Contains(options.Missing, c.Text) })
		if usual < 0 || slices.Contains(options.Missing, None) {
			for _, code := range codes {
				f.notef("%s, and was kept; if it stands for a missing value, give --missing=%s", code, code.Text)
			}
			return f, nil
		}
		f.queue.abandon()
		code := codes[usual]
		if !again {
			return nil, fmt.Errorf("%s; give --missing=%s if it stands for a missing value, or else --missing none", code, code.Text)
		}
		taken = append(taken, fmt.Sprintf("%s, and was taken for a missing value; --missing none keeps it", code))
		options.Missing = append(slices.Clone(options.Missing), code.Text)
	}
}

func (f *feeder) readFile(ctx context.Context, files section.Files, name string) (codes []format.Code, rereadable bool, err error) {
	in, err := files.Open(section.File(name))
	if err != nil {
		return nil, false, err
	}
	defer in.Close()
	file, err := series.Open(in, name, format.Options{Layout: f.options.Layout, Missing: f.options.Missing})
	if err != nil {
		return nil, false, err
	}
	codes, err = (&reader{feeder: f, file: file}).read(ctx)
	return codes, !isPipe(in), err
}

func isPipe(r io.Reader) bool {
	file, ok := r.(io.Seeker)
	if !ok {
		return false
	}
	_, err := file.Seek(0, io.SeekCurrent)
	return err != nil
}
