// Package confine writes files that stay inside a folder, whatever links it
// holds, and that no one can read who cannot read the folder.
package confine

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// PartSuffix ends the name of a file that is not whole yet.
const PartSuffix = ".part"

// open returns dir, and the widest mode for what is made in it.
func open(dir string) (*os.Root, fs.FileMode, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, 0, err
	}
	info, err := root.Stat(".")
	if err != nil {
		return nil, 0, errors.Join(err, root.Close())
	}
	return root, info.Mode().Perm() | 0o700, nil
}

// OpenFile opens a file that is changed in place, such as a log, and makes it if
// need be. It follows no link out of the file's folder.
func OpenFile(file string, flag int) (*os.File, error) {
	root, mode, err := open(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	defer root.Close() //nolint:errcheck // the file stays open
	opened, err := root.OpenFile(filepath.Base(file), flag|os.O_CREATE, mode&0o666)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		cause.Path = file
	}
	return opened, err
}

// MakeFolder makes a folder in dir, unless it is there.
func MakeFolder(dir, name string) error {
	root, mode, err := open(dir)
	if err != nil {
		return err
	}
	return errors.Join(root.MkdirAll(name, mode), root.Close())
}

// Write makes or replaces the file of a slash-separated name under dir. It goes
// by rename, so that the file is whole or absent.
func Write(dir, name string, write func(io.Writer) error) error {
	return replace(dir, name, func(file *os.File) error { return write(file) })
}

// WriteDurably is Write for a file that must be on the disk before it gets its name.
func WriteDurably(dir, name string, write func(io.Writer) error) error {
	return replace(dir, name, func(file *os.File) error {
		if err := write(file); err != nil {
			return err
		}
		return file.Sync()
	})
}

func replace(dir, name string, write func(*os.File) error) error {
	root, mode, err := open(dir)
	if err == nil {
		err = errors.Join(replaceIn(root, name, mode, write), root.Close())
	}
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok && filepath.Base(cause.Path) == path.Base(name)+PartSuffix {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", filepath.Join(dir, filepath.FromSlash(name)), err)
}

func replaceIn(root *os.Root, name string, mode fs.FileMode, write func(*os.File) error) error {
	if err := root.MkdirAll(path.Dir(name), mode); err != nil {
		return err
	}
	part := name + PartSuffix
	if err := root.Remove(part); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := root.OpenFile(part, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode&0o666)
	if err != nil {
		return err
	}
	if err := errors.Join(write(file), file.Close()); err != nil {
		_ = root.Remove(part)
		return err
	}
	return root.Rename(part, name)
}

// Restrict shuts everyone out of dir who cannot read the file at source. Call it
// before anything that derives from source is written there.
func Restrict(dir, source string) error {
	from, err := os.Stat(source)
	if err != nil {
		return err
	}
	folder, err := os.Stat(dir)
	if err != nil {
		return err
	}
	var shut fs.FileMode
	switch readers := from.Mode().Perm() & 0o044; {
	case readers == 0o044:
	case readers == 0o040 && sameGroup(from, folder):
		shut = 0o007
	default:
		shut = 0o077
	}
	if folder.Mode()&shut == 0 {
		return nil
	}
	if err := os.Chmod(dir, folder.Mode()&^shut); err != nil {
		return fmt.Errorf("%s is private, and its results cannot be made so: %w", source, err)
	}
	return nil
}

// Unshare gives a file that has other names too, as after `cp -al`, a copy of its
// own, so that a change in place reaches none of them.
func Unshare(file string) error {
	info, err := os.Lstat(file)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !hasOtherNames(info) {
		return nil
	}
	if err != nil {
		return err
	}
	return WriteDurably(filepath.Dir(file), filepath.Base(file), From(file))
}

// From returns a writer, for Write, of the contents of the file at source.
func From(source string) func(io.Writer) error {
	return func(w io.Writer) error {
		r, err := os.Open(source)
		if err != nil {
			return err
		}
		_, err = io.Copy(w, r)
		return errors.Join(err, r.Close())
	}
}
