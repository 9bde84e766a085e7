package result

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/psimesh/psimesh/internal/confine"
	"github.com/psimesh/psimesh/proto"
)

// RepairsFile holds the repairs of the weights that took linear algebra.
const RepairsFile = "plan/repairs.bin"

// RecordFile is a file of a run folder that grows by whole records.
type RecordFile struct {
	folder *Folder
	name   string
	file   *os.File // nil until something is appended
}

// RecordFile returns the journal or the repairs. Close it when done.
func (f *Folder) RecordFile(name string) *RecordFile { return &RecordFile{folder: f, name: name} }

// Read hands the file's contents to read. A file that does not exist is empty.
func (r *RecordFile) Read(read func(io.Reader) error) error {
	file, err := os.Open(r.folder.Path(r.name))
	if errors.Is(err, fs.ErrNotExist) {
		return read(io.MultiReader())
	}
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	return read(bufio.NewReader(file))
}

// SetAside moves all after the first bytes to a file of its own, and returns its
// name. A kill may have torn the last record, but the damage may also lie far before the end.
func (r *RecordFile) SetAside(keep int64) (string, error) {
	var aside string
	for number := 1; ; number++ {
		aside = fmt.Sprintf("%s.damaged-%d", r.name, number)
		if _, err := os.Lstat(r.folder.Path(aside)); err != nil {
			break
		}
	}
	file, err := confine.OpenFile(r.folder.Path(r.name), os.O_RDWR)
	if err != nil {
		return "", err
	}
	err = r.folder.writeDurably(aside, func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(file, keep, 1<<62))
		return err
	})
	if err == nil {
		err = file.Truncate(keep)
	}
	return path.Base(aside), errors.Join(err, file.Close())
}

// Append adds a record.
func (r *RecordFile) Append(data []byte) (err error) {
	if r.file == nil {
		r.file, err = confine.OpenFile(r.folder.Path(r.name), os.O_WRONLY|os.O_APPEND)
	}
	if err != nil {
		return err
	}
	return proto.WriteRecord(r.file, data)
}

// Close returns once all is on the disk.
func (r *RecordFile) Close() error {
	if r.file == nil {
		return nil
	}
	return errors.Join(r.file.Sync(), r.file.Close())
}

// ReadRepairs returns those that are whole, and sets any others aside.
func (r *RecordFile) ReadRepairs() (repairs []proto.Repair, err error) {
	var whole int64
	err = r.Read(func(in io.Reader) error {
		for {
			record, err := proto.ReadRecord(in)
			if err != nil {
				return err
			}
			repair, err := proto.DecodeRepair(record)
			if err != nil {
				return err
			}
			repairs = append(repairs, repair)
			whole += int64(proto.RecordHeaderSize + len(record.Data))
		}
	})
	switch {
	case errors.Is(err, io.EOF):
		return repairs, nil
	case errors.Is(err, proto.ErrDamaged):
		_, err = r.SetAside(whole) // they are made again when they are needed
	}
	return repairs, err
}
