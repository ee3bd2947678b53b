package server

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tolk-mt/tolk/lang"
)

// metrics serves Prometheus. No label takes its value from a client.
type metrics struct {
	http.Handler
	requests, sentences *prometheus.CounterVec
	seconds             *prometheus.HistogramVec
	batches             prometheus.Histogram
}

func newMetrics(queued func() int) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	queue := prometheus.GaugeOpts{Name: "tolk_queue_sentences", Help: "Sentences accepted and not yet answered."}
	add.NewGaugeFunc(queue, func() float64 { return float64(queued()) })
	return &metrics{
		Handler:   promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests:  counter("tolk_requests_total", "Requests answered.", "path", "code"),
		sentences: counter("tolk_sentences_total", "Sentences translated.", "source", "target"),
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "tolk_request_duration_seconds", Help: "Time from a request to its answer.",
			Buckets: prometheus.ExponentialBuckets(0.004, 2, 15),
		}, []string{"path"}),
		batches: add.NewHistogram(prometheus.HistogramOpts{
			Name: "tolk_batch_sentences", Help: "Sentences handed to a model together.",
			Buckets: prometheus.ExponentialBuckets(1, 2, 11),
		}),
	}
}

func (m *metrics) observe(path string, h http.Handler) http.Handler {
	label := prometheus.Labels{"path": path}
	counted := promhttp.InstrumentHandlerCounter(m.requests.MustCurryWith(label), h)
	return promhttp.InstrumentHandlerDuration(m.seconds.MustCurryWith(label), counted)
}

func (m *metrics) countBatch(d lang.Direction, sentences int) {
	m.batches.Observe(float64(sentences))
	m.sentences.WithLabelValues(d.From, d.To).Add(float64(sentences))
}
