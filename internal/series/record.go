package series

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/internal/kernel"
	"github.com/psimesh/psimesh/proto/plan"
)

// RecordingLead names the first columns of a recording. A column for each tap's
// ψ follows, under its name, and with state taps one for its w, after WPrefix.
var RecordingLead = []string{"round", "trial", "coordinate"}

// WPrefix starts the name of a column that holds a tap's w.
const WPrefix = "w:"

// Recorder writes taps as a table, with a row for each round, coordinate and trial.
type Recorder struct {
	taps plan.Observer
	row  []float64

	text *format.Writer // or else these:
	file io.WriterAt
	data *bufio.Writer
	rows int
}

// NewRecorder returns a recorder that writes CSV.
func NewRecorder(w io.Writer, taps plan.Observer) *Recorder {
	return &Recorder{taps: taps, text: format.NewWriter(w, recordedColumns(taps)...)}
}

// NewArrayRecorder returns a recorder that writes .npy, as records whose fields are the columns.
func NewArrayRecorder(w io.WriterAt, taps plan.Observer) *Recorder {
	r := &Recorder{taps: taps, file: w}
	r.data = bufio.NewWriterSize(io.NewOffsetWriter(w, int64(len(r.header()))), 1<<16)
	return r
}

func recordedColumns(taps plan.Observer) []string {
	columns := slices.Concat(RecordingLead, taps.Names)
	if taps.Taps == plan.TapsState {
		for _, name := range taps.Names {
			columns = append(columns, WPrefix+name)
		}
	}
	return columns
}

// Add writes a round, given as to a tomograph. A silent tap's cells are missing. Flush reports errors.
func (r *Recorder) Add(round int, psi, w [][]float64) {
	for coordinate := range slices.Max(r.taps.Dims) {
		for trial := range r.taps.Trials {
			r.row = append(r.row[:0], float64(round), float64(trial), float64(coordinate))
			r.gather(psi, coordinate*r.taps.Trials+trial)
			if r.taps.Taps == plan.TapsState {
				r.gather(w, coordinate*r.taps.Trials+trial)
			}
			if r.text != nil {
				r.text.Int(round, trial, coordinate).Float(r.row[len(RecordingLead):]...).EndRow()
				continue
			}
			_, _ = r.data.Write(kernel.Bytes(r.row)) // a bufio.Writer keeps its first error for Flush
			r.rows++
		}
	}
}

func (r *Recorder) gather(taps [][]float64, at int) {
	for tap := range r.taps.Names {
		value := math.NaN()
		if tap < len(taps) && at < len(taps[tap]) && !math.IsInf(taps[tap][at], 0) {
			value = taps[tap][at]
		}
		r.row = append(r.row, value)
	}
}

// Flush leaves a whole file of the rounds so far.
func (r *Recorder) Flush() error {
	if r.text != nil {
		return r.text.Flush()
	}
	if err := r.data.Flush(); err != nil {
		return err
	}
	_, err := r.file.WriteAt(r.header(), 0)
	return err
}

// header has the same length whatever the number of rows.
func (r *Recorder) header() []byte {
	var fields []string
	for _, name := range recordedColumns(r.taps) {
		fields = append(fields, fmt.Sprintf("(%s, '<f8')", strconv.QuoteToASCII(name)))
	}
	const lead, alignment = len(npyMagic) + 2 + 4, 64
	text := fmt.Sprintf("{'descr': [%s], 'fortran_order': False, 'shape': (%19d,), }", strings.Join(fields, ", "), r.rows)
	text += strings.Repeat(" ", alignment-1-(lead+len(text))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint32([]byte(npyMagic+"\x02\x00"), uint32(len(text))), text...)
}

// Trials returns the number of trials in a recording, given the runs of one round's rows.
func Trials(runs []float64) int {
	secondCoordinate := slices.Index(runs, mix(mix(0, 0), 1))
	if secondCoordinate > 0 && len(runs)%secondCoordinate == 0 {
		return secondCoordinate
	}
	return len(runs)
}
