package format

import (
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes bounds a file that is held in memory whole, once it is unpacked.
const MaxFileBytes = 1 << 30

const (
	gzipMagic = "\x1f\x8b"
	zipMagic  = "PK\x03\x04"
)

var bzip2Magic = regexp.MustCompile(`^BZh[1-9]1AY&SY`)

// Input is a user's file, unpacked, in a format that psimesh reads. Text comes as UTF-8.
type Input struct {
	*bufio.Reader
	Name string
	// Size is at most the unpacked length, and 0 if the file does not tell.
	Size int64
}

// Open unpacks r if it is gzip or bzip2. It names the formats that are not read, with a way to convert them.
func Open(r io.Reader, name string) (*Input, error) {
	if in, ok := r.(*Input); ok {
		return in, nil
	}
	in := &Input{Reader: bufio.NewReaderSize(r, readBytes), Name: name}
	switch opening := in.Opening(); {
	case strings.HasPrefix(opening, gzipMagic):
		unpacked, err := gzip.NewReader(in.Reader)
		if err != nil {
			return nil, readError(name, err)
		}
		in.Reader = bufio.NewReaderSize(unpacked, readBytes)
		in.Size = gzipSize(r)
	case bzip2Magic.MatchString(opening):
		in.Reader = bufio.NewReaderSize(bzip2.NewReader(in.Reader), readBytes)
	default:
		in.Size = fileSize(r)
	}
	if _, err := in.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return nil, readError(name, err)
	}
	if !in.IsText() {
		return in, nil
	}
	if err := refuseForeign(in.Opening(), name); err != nil {
		return nil, err
	}
	// Text that starts in ASCII has no byte-order mark, and a decoder would only copy it.
	if opening := in.Opening(); opening != "" && opening[0] >= utf8.RuneSelf {
		in.Reader = bufio.NewReaderSize(Decode(in.Reader), readBytes)
	}
	if strings.Contains(in.Opening(), "\x00") {
		return nil, Errorf(name, 0, "this is not a text file, or is UTF-16 without a byte-order mark; save it as CSV in UTF-8")
	}
	return in, nil
}

// Opening returns the start of what is left to read.
func (in *Input) Opening() string {
	const openingBytes = 4096
	opening, _ := in.Peek(openingBytes) // whoever reads on meets the error again
	return string(opening)
}

// IsText is false for NumPy's arrays and for workbooks.
func (in *Input) IsText() bool {
	opening := in.Opening()
	return !strings.HasPrefix(opening, npyMagic) && !strings.HasPrefix(opening, zipMagic)
}

// ReadAll returns the rest of the file, within MaxFileBytes.
func (in *Input) ReadAll() ([]byte, error) {
	if in.Size <= MaxFileBytes {
		data, err := io.ReadAll(io.LimitReader(in, MaxFileBytes+1))
		if err != nil {
			return nil, readError(in.Name, err)
		}
		if len(data) <= MaxFileBytes {
			return data, nil
		}
	}
	return nil, tooLarge(in.Name)
}

func tooLarge(name string) error {
	return Errorf(name, 0, "the file, unpacked, is larger than the limit of %d MiB", MaxFileBytes>>20)
}

func readError(name string, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return Errorf(name, 0, "the file ends too soon; was it cut short?")
	}
	return Errorf(name, 0, "%w", err)
}

func fileSize(r io.Reader) int64 {
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil {
			return info.Size()
		}
	}
	return 0
}

// gzipSize reads the length with which a gzip file ends. Past what deflate can reach, it is the noise of a file cut short.
func gzipSize(r io.Reader) int64 {
	const bestRatio = 1032
	var length [4]byte
	file, ok := r.(io.ReaderAt)
	if !ok {
		return 0
	}
	packed := fileSize(r)
	if _, err := file.ReadAt(length[:], packed-int64(len(length))); err != nil {
		return 0
	}
	if size := int64(binary.LittleEndian.Uint32(length[:])); size <= bestRatio*packed {
		return size
	}
	return 0
}

// Extension returns a file's extension in lower case, looking past .gz and .bz2.
func Extension(name string) string {
	name = strings.ToLower(name)
	return path.Ext(strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".bz2"))
}

// Decode returns r as UTF-8, following its byte-order mark if it has one.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, encoding.BOMOverride(transform.Nop))
}
