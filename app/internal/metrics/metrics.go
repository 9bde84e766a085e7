// Package metrics serves each role's figures to Prometheus. They are read as
// they are scraped, from counts that the roles keep anyway.
package metrics

import (
	"maps"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/psimesh/psimesh/internal/num"
)

const prefix = "psimesh_"

// Source gives some figures as they are now.
type Source func(sink)

// Handler serves the sources, beside the usual figures of a Go process.
func Handler(sources ...Source) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		registry := prometheus.NewRegistry()
		registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collector(sources))
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	})
}

// collector describes nothing beforehand, since its figures come and go with a run.
type collector []Source

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	for _, source := range c {
		source(sink{out: out})
	}
}

// sink takes figures, and gives them its labels.
type sink struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (s sink) with(label, value string) sink {
	labels := prometheus.Labels{label: value}
	maps.Copy(labels, s.labels)
	return sink{s.out, labels}
}

func (s sink) describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc(prefix+name, help, nil, s.labels)
}

func (s sink) gauge(name, help string, value float64) {
	s.out <- prometheus.MustNewConstMetric(s.describe(name, help), prometheus.GaugeValue, value)
}

func (s sink) flag(name, help string, set bool) {
	s.gauge(name, help, num.Bit[float64](set))
}

func (s sink) counter(name, help string, count int64) {
	s.out <- prometheus.MustNewConstMetric(s.describe(name+"_total", help), prometheus.CounterValue, float64(count))
}
