package kube

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/psimesh/psimesh/internal/format"
)

const mebibyte = 1 << 20

var size = regexp.MustCompile(`^([1-9]\d{0,5})(Mi|Gi|Ti)$`)

// ParseSize reads a number of bytes as Kubernetes writes it. It demands a unit, since a bare 2 is two bytes.
func ParseSize(text string) (int64, error) {
	parts := size.FindStringSubmatch(text)
	if parts == nil {
		return 0, fmt.Errorf("%s is no size; write one such as 512Mi or 2Gi", format.Quote(text))
	}
	number, _ := strconv.ParseInt(parts[1], 10, 64) // six digits
	return number * map[string]int64{"Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40}[parts[2]], nil
}

// mebibytes rounds up.
func mebibytes(bytes int64) string {
	return strconv.FormatInt((bytes+mebibyte-1)/mebibyte, 10) + "Mi"
}
