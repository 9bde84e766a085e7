package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/psimesh/psimesh/coordinator/graph"
	"github.com/psimesh/psimesh/coordinator/subspace"
	"github.com/psimesh/psimesh/coordinator/weights"
	"github.com/psimesh/psimesh/internal/format"
)

// check refuses flags that could only fail after a long solve, or destroy a file.
func (f *weightsFlags) check(graphPath string) error {
	if f.rounds < 1 {
		return fmt.Errorf("--rounds is %d, but must be at least 1", f.rounds)
	}
	if f.dims != nil && f.subspace == "" {
		return errors.New("--dims needs --subspace: with --rank the weights serve agents of any one size")
	}
	taken := []string{filepath.Clean(graphPath), filepath.Clean(f.subspace)}
	for _, path := range []string{f.out, f.outGraph, f.outSubspace} {
		if path == "" {
			continue
		}
		if slices.Contains(taken, filepath.Clean(path)) {
			return fmt.Errorf("%s is named twice; give each file that is written a name of its own", path)
		}
		taken = append(taken, filepath.Clean(path))
		if err := checkReplaceable(path); err != nil {
			return err
		}
	}
	return nil
}

// checkReplaceable lets the command replace only what it wrote itself.
func checkReplaceable(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder; name a file", path)
	case info.Size() == 0 || !info.Mode().IsRegular():
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	opening, err := io.ReadAll(io.LimitReader(file, 256))
	if err == nil && !bytes.Contains(opening, []byte(weights.Signature)) {
		return fmt.Errorf("%s exists, and this command did not write it; remove it, or choose another name", path)
	}
	return err
}

// write saves the files that the flags ask for.
func (f *weightsFlags) write(m *weights.Matrix, u *subspace.Subspace) error {
	return errors.Join(
		save(f.out, m.WriteMatrixMarket),
		save(f.outSubspace, func(w io.Writer) error { return u.WriteMatrixMarket(w, weights.Signature+": the subspace") }),
		save(f.outGraph, func(w io.Writer) error { return writeLinks(w, m.Graph) }),
	)
}

func save(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var text bytes.Buffer
	if err := write(&text); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o666)
}

// writeLinks writes a list of links in which the agents first appear in their own order, as the weights need.
func writeLinks(w io.Writer, g *graph.Graph) error {
	if g.Directed {
		return writeDirectedLinks(w, g)
	}
	fmt.Fprintln(w, "#", weights.Signature+": the graph")
	table := format.NewWriter(w, "from", "to")
	for k, neighbours := range g.Neighbours {
		below, _ := slices.BinarySearch(neighbours, k)
		if below == 0 && (k+1 == g.Agents() || !g.Hears(k+1, k) || g.Neighbours[k+1][0] != k) {
			table.Text(g.Names[k], "").EndRow() // the next link would not bring the agent in
		}
		for _, l := range neighbours[:below] {
			table.Text(g.Names[l], g.Names[k]).EndRow()
		}
	}
	return table.Flush()
}

// writeDirectedLinks names all agents first, which settles their order.
func writeDirectedLinks(w io.Writer, g *graph.Graph) error {
	fmt.Fprintln(w, "#", weights.Signature+": the graph; read it with directed: true")
	table := format.NewWriter(w, "from", "to")
	for _, name := range g.Names {
		table.Text(name, "").EndRow()
	}
	for _, link := range g.Links() {
		table.Text(g.Names[link.From], g.Names[link.To]).EndRow()
	}
	return table.Flush()
}
