// Package telemetry exports what package metrics has counted, in Prometheus's format and through
// OpenTelemetry's OTLP exporter. It does not use the SDK's instruments, because each measurement
// would cost a tick a lock and a look-up. Nothing is set up until it is needed.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/resource"

	"github.com/orrery/orrery/internal/ops/metrics"
)

// Source is where a server's metrics come from.
type Source struct {
	Game     string
	Instance string // Instance tells this run of the server from all others.
	Started  time.Time
	Meter    *metrics.Server
	Census   func() metrics.Census
}

// resource describes the server. OTEL_SERVICE_NAME and OTEL_RESOURCE_ATTRIBUTES override its
// defaults.
func (s *Source) resource() *resource.Resource {
	own := resource.NewSchemaless(attribute.String("service.name", s.Game),
		attribute.String("service.instance.id", s.Instance))
	// Only schemas can clash, and own has none.
	merged, _ := resource.Merge(own, resource.Environment())
	return merged
}

// CheckCollector returns an error for an address that Push could not send to. The error does not
// quote the address, which may hold a secret.
func CheckCollector(address string) error {
	if address == "" {
		return nil
	}
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		return errors.New("the OTLP collector's address must be a URL, as in http://localhost:4318")
	case u.User != nil || u.RawQuery != "":
		return errors.New("the OTLP collector's URL cannot carry a password or a query; " +
			"put credentials in OTEL_EXPORTER_OTLP_HEADERS")
	}
	return nil
}

// Push sends the metrics to a collector by OTLP over HTTP, each minute or
// OTEL_METRIC_EXPORT_INTERVAL, and once more when it is stopped. The address has passed
// CheckCollector.
func (s *Source) Push(address string, failed func(error)) (stop func(context.Context), _ error) {
	u, _ := url.Parse(address)
	if u.Path == "" || u.Path == "/" {
		u.Path = "/v1/metrics"
	}
	// Retries are off, because the next export makes up for one that fails.
	client, err := otlpmetrichttp.New(context.Background(),
		otlpmetrichttp.WithEndpointURL(u.String()),
		otlpmetrichttp.WithRetry(otlpmetrichttp.RetryConfig{Enabled: false}))
	if err != nil {
		return nil, fmt.Errorf("setting up OTLP: %w", err)
	}
	reader := sdk.NewPeriodicReader(reportingExporter{&deltaExporter{Exporter: client}, failed},
		sdk.WithProducer(s))
	provider := sdk.NewMeterProvider(sdk.WithReader(reader), sdk.WithResource(s.resource()))
	return func(ctx context.Context) { _ = provider.Shutdown(ctx) }, nil
}

// reportingExporter passes an exporter's errors to a function of ours. They would otherwise go to
// OpenTelemetry's error handler, which belongs to the whole program.
type reportingExporter struct {
	sdk.Exporter
	failed func(error)
}

func (r reportingExporter) Export(ctx context.Context, metrics *metricdata.ResourceMetrics) error {
	if err := r.Exporter.Export(ctx, metrics); err != nil {
		r.failed(err)
	}
	return nil
}
