package series

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/internal/confine"
	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/internal/num"
	"github.com/psimesh/psimesh/proto/plan"
)

// RecordingLead names the first columns of a recording. A column for each tap's
// ψ follows, under its name, and with state taps one for its w, after WPrefix.
var RecordingLead = []string{"round", "trial", "coordinate"}

// WPrefix starts the name of a column that holds a tap's w.
const WPrefix = "w:"

func recordedColumns(taps plan.Observer) []string {
	columns := slices.Concat(RecordingLead, taps.Names)
	if taps.Taps == plan.TapsState {
		for _, name := range taps.Names {
			columns = append(columns, WPrefix+name)
		}
	}
	return columns
}

// AppendRound appends a round's rows, one for each coordinate and trial. The round
// is given as to a tomograph, and a silent tap's cells are NaN.
func AppendRound(rows []float64, taps plan.Observer, round int, psi, w [][]float64) []float64 {
	signals := [][][]float64{psi}
	if taps.Taps == plan.TapsState {
		signals = append(signals, w)
	}
	for at := range slices.Max(taps.Dims) * taps.Trials {
		rows = append(rows, float64(round), float64(at%taps.Trials), float64(at/taps.Trials))
		for _, signal := range signals {
			for _, values := range signal {
				if at < len(values) && !math.IsInf(values[at], 0) {
					rows = append(rows, values[at])
				} else {
					rows = append(rows, math.NaN())
				}
			}
		}
	}
	return rows
}

// Trials returns the number of trials in a recording, given the runs of one round's rows.
func Trials(runs []float64) int {
	secondCoordinate := slices.Index(runs, mix(mix(0, 0), 1))
	if secondCoordinate > 0 && len(runs)%secondCoordinate == 0 {
		return secondCoordinate
	}
	return len(runs)
}

// Recording is a file of taps that is being written. Rounds go to fixed places
// in a spool, so writing one again, after a rollback or a resume, does no harm.
type Recording struct {
	path      string
	spool     *os.File
	columns   []string
	roundRows int
	start     int64 // of the rows
	rounds    int   // that the spool holds
}

const spoolSuffix = ".partial"

// Record starts a recording, or takes one up again, even after Finish. The path
// ends in .csv or .npy, which then holds records whose fields are the columns.
func Record(path string, taps plan.Observer) (*Recording, error) {
	if kind := filepath.Ext(path); kind != ".csv" && kind != ".npy" {
		return nil, fmt.Errorf("the name of a recording must end in .csv or .npy, unlike %s", format.Quote(path))
	}
	r := &Recording{path: path, columns: recordedColumns(taps), roundRows: slices.Max(taps.Dims) * taps.Trials}
	if r.isArray() {
		if err := os.Rename(path, path+spoolSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	err := confine.Unshare(path + spoolSuffix)
	if err != nil {
		return nil, err
	}
	if r.spool, err = confine.OpenFile(path+spoolSuffix, os.O_RDWR); err != nil {
		return nil, err
	}
	info, err := r.spool.Stat()
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.rounds = int(max(info.Size()-r.offset(0), 0) / (r.offset(1) - r.offset(0)))
	return r, nil
}

// isArray reports whether the finished file is the spool itself.
func (r *Recording) isArray() bool { return filepath.Ext(r.path) == ".npy" }

// Rounds returns how many whole rounds the recording holds.
func (r *Recording) Rounds() int { return r.rounds }

// Put writes whole rounds from AppendRound, after so many earlier rounds. It
// refuses to leave a gap, which would read as zeros.
func (r *Recording) Put(earlier int, rows []float64) error {
	if err := r.checkHolds(earlier); err != nil {
		return err
	}
	if _, err := r.spool.WriteAt(kernel.Bytes(rows), r.offset(earlier)); err != nil {
		return err
	}
	r.rounds = max(r.rounds, earlier+len(rows)/(r.roundRows*len(r.columns)))
	return nil
}

func (r *Recording) checkHolds(rounds int) error {
	if rounds > r.rounds {
		return fmt.Errorf("%s holds %d rounds, and should hold %d", r.spool.Name(), r.rounds, rounds)
	}
	return nil
}

// Close leaves the recording unfinished.
func (r *Recording) Close() error { return errors.Join(r.spool.Sync(), r.spool.Close()) }

// Finish makes the file, of so many rounds, and closes the recording. Record can
// take it up again until RemoveSpool is called.
func (r *Recording) Finish(rounds int) error {
	err := r.checkHolds(rounds)
	if err == nil {
		_, err = r.spool.WriteAt(r.header(rounds*r.roundRows), 0)
	}
	if err == nil {
		err = r.spool.Truncate(r.offset(rounds))
	}
	if err := errors.Join(err, r.Close()); err != nil {
		return err
	}
	spool := r.path + spoolSuffix
	if r.isArray() {
		return os.Rename(spool, r.path)
	}
	array, err := os.Open(spool)
	if err != nil {
		return err
	}
	defer array.Close() //nolint:errcheck // only read
	return confine.WriteDurably(filepath.Dir(r.path), filepath.Base(r.path), func(w io.Writer) error { return writeCSV(w, array, spool) })
}

// RemoveSpool tidies up beside the finished recording at path, once nothing will take it up again.
func RemoveSpool(path string) {
	_ = os.Remove(path + spoolSuffix) // an array has none, and a stray one does no harm
}

func (r *Recording) offset(rounds int) int64 {
	if r.start == 0 {
		r.start = int64(len(r.header(0)))
	}
	return r.start + 8*int64(rounds)*int64(r.roundRows*len(r.columns))
}

// header has the same length whatever the number of rows.
func (r *Recording) header(rows int) []byte {
	var fields []string
	for _, name := range r.columns {
		fields = append(fields, fmt.Sprintf("(%s, '<f8')", strconv.QuoteToASCII(name)))
	}
	const magic = "\x93NUMPY\x02\x00"
	const lead, alignment = len(magic) + 4, 64
	// numpy.load refuses a header past 10,000 bytes, so a long one is written as tightly as can be.
	const longestLooseFields = 9800
	list := strings.Join(fields, ", ")
	if len(list) > longestLooseFields {
		list = strings.ReplaceAll(strings.Join(fields, ","), `", '<f8')`, `",'d')`)
	}
	text := fmt.Sprintf("{'descr': [%s], 'fortran_order': False, 'shape': (%19d,), }", list, rows)
	text += strings.Repeat(" ", alignment-1-(lead+len(text))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint32([]byte(magic), uint32(len(text))), text...)
}

func writeCSV(w io.Writer, array io.Reader, name string) error {
	file, err := Open(array, name, format.Options{})
	if err != nil {
		return err
	}
	out := format.NewWriter(w, file.Header...)
	err = file.Rows(Selection{Values: num.UpTo(file.Columns)}, func(row []float64) error {
		for _, count := range row[Lead:][:len(RecordingLead)] {
			out.Int(int(count))
		}
		out.Float(row[Lead+len(RecordingLead):]...).EndRow()
		return nil
	})
	return errors.Join(err, out.Flush())
}
