package page

import (
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/psimesh/psimesh/app/internal/report"
)

func (l *Live) serveMetrics(w http.ResponseWriter, r *http.Request) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if run := l.current.Load(); run != nil {
		status := run.Status()
		registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) { collect(out, status, len(run.Plan.Agents)) }))
	}
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

func collect(out chan<- prometheus.Metric, s *report.Status, agents int) {
	labels := prometheus.Labels{"scenario": strings.ToValidUTF8(s.Scenario, "?")}
	emit := func(kind prometheus.ValueType, name, help string, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("psimesh_"+name, help, nil, labels), kind, value)
	}
	gauge := func(name, help string, value float64) { emit(prometheus.GaugeValue, name, help, value) }
	gauge("agents", "The number of agents.", float64(agents))
	gauge("round", "The round that every agent has combined.", float64(s.Round))
	gauge("rounds", "The last round, or 0 for a run that goes on until it is stopped.", float64(s.Rounds))
	gauge("rounds_per_second", "The recent speed.", s.RoundsPerSecond)
	gauge("paused", "1 while the run is paused.", number(s.Paused))
	gauge("faults_active", "The injected faults that act now.", float64(len(s.Faults)))
	emit(prometheus.CounterValue, "recoveries_total", "Hosts and observers that were replaced.", float64(s.Recoveries))
	if s.MSD != nil {
		gauge("msd_db", "The latest mean squared deviation from the optimum, in dB.", *s.MSD)
	}
	up := prometheus.NewDesc("psimesh_member_up", "1 while a host or the observer is healthy.", []string{"member"}, labels)
	for _, m := range s.Members {
		out <- prometheus.MustNewConstMetric(up, prometheus.GaugeValue, number(m.Health == report.Healthy), m.Name)
	}
}

func number(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
