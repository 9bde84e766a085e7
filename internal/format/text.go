// Package format reads and writes the tables and matrices that users bring and
// take away. One reader, [Table], serves every tabular input.
package format

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	readBytes      = 64 << 10
	maxQuotedRunes = 60
	maxListedNames = 8
)

// Printable escapes whatever in s a terminal would act on instead of showing,
// line ends included.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Quote returns a user's text for a message: quoted, printable and short.
func Quote(s string) string {
	short := fmt.Sprintf("%.*s", maxQuotedRunes, s)
	if len(short) < len(s) {
		short += "…"
	}
	return strconv.Quote(short)
}

// List quotes the first few names for a message, and counts the rest.
func List(names []string) string { return ListUpTo(maxListedNames, names) }

// ListUpTo is like List, for a list of another length.
func ListUpTo(most int, names []string) string {
	quoted := make([]string, min(len(names), most))
	for i := range quoted {
		quoted[i] = Quote(names[i])
	}
	list := strings.Join(quoted, ", ")
	if rest := len(names) - len(quoted); rest > 0 {
		list += fmt.Sprintf(" and %d more", rest)
	}
	return list
}

// LookAlikes returns a note on the names that may be one name typed in two ways, or nothing.
func LookAlikes(what string, names []string) string {
	var alike []string
	first := map[string]string{}
	for _, name := range names {
		if isInteger(name) {
			continue
		}
		key := strings.ToLower(strings.Join(strings.Fields(strings.TrimRight(norm.NFKC.String(name), ".")), " "))
		if other, seen := first[key]; seen {
			alike = append(alike, other, name)
		} else {
			first[key] = name
		}
	}
	if alike == nil {
		return ""
	}
	return fmt.Sprintf("these count as different %s, though they differ only in letter case, blanks, a last dot or how letters are encoded: %s", what, List(alike))
}

// Count returns "1 row" or "2 rows", for a noun whose plural is regular.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
