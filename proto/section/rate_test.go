package section_test

import (
	"testing"

	"github.com/psimesh/psimesh/proto/section"
)

func TestRatesAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]section.Rate{
		"100Mbit/s": 100e6, "100 Mbit/s": 100e6, "100Mbps": 100e6, "100mbps": 100e6, "100Mb/s": 100e6, "100mbit": 100e6, "100 Mbits/sec": 100e6,
		"2MB/s": 16e6, "2MBps": 16e6, "2 MBytes/sec": 16e6, "56kbit/s": 56e3, "56Kbps": 56e3, "1.1Mbit/s": 1.1e6, "4.35Gbit/s": 4.35e9,
		"1e9bit/s": 1e9, "0.5bit/s": 0.5, "1Tbit/s": 1e12, "300B/s": 2400,
	} {
		got, err := section.ParseRate(text)
		if again, _ := section.ParseRate(got.String()); got != want || again != want || err != nil {
			t.Errorf("%q is read as %v, and then as %v, with error %v", text, got, again, err)
		}
	}
	for _, text := range []string{"", "100", "100M", "100MB", "100Mb", "0Mbit/s", "-1Mbit/s", "1.2.3Mbit/s", "1,5Mbit/s", "1e999bit/s", "10MiB/s", "fast"} {
		if got, err := section.ParseRate(text); err == nil {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}
