package cli

import (
	"errors"
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/psimesh/psimesh/internal/format"
	"github.com/psimesh/psimesh/proto/section"
)

// registerLayout adds a flag for each key of a scenario's layout section.
func registerLayout(flags *pflag.FlagSet, l *format.Layout) {
	count := func(into **int) func(string) error {
		return func(text string) error {
			n, err := strconv.Atoi(text)
			if err != nil || n < 0 {
				return errors.New("want a whole number from 0 up")
			}
			*into = &n
			return nil
		}
	}
	flags.Var(choice{&l.Separator, format.Separators()}, "separator", "the `MARK` that parts the cells: comma, semicolon, tab, bar or blanks")
	flags.Var(choice{&l.Decimal, []string{"point", "comma"}}, "decimal", "the decimal `MARK`: point or comma")
	flags.Func("title-lines", "`N` lines stand above the table", count(&l.TitleLines))
	flags.Func("header-rows", "`N` rows name the columns", count(&l.HeaderRows))
	flags.BoolVar(&l.NoComments, "no-comments", false, "lines that start with # or % are rows too")
	flags.BoolVar(&l.Transpose, "transpose", false, "each series is a row, or an array is runs × series × samples")
	flags.StringVar(&l.Sheet, "sheet", "", "the `NAME` of the workbook's sheet")
	flags.StringSliceVar(&l.Arrays, "arrays", nil, "the `NAMES` of the arrays to read from an .npz file")
}

// choice is a flag that takes one of some words.
type choice struct {
	word  *string
	words []string
}

func (c choice) String() string { return *c.word }
func (c choice) Type() string   { return "string" }

func (c choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return section.Unknown("value", word, c.words)
	}
	*c.word = word
	return nil
}
