package cloud

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"
)

const (
	throttledAttempts = 10
	otherAttempts     = 3
	// FirstBackoff is the longest wait before a second attempt; it doubles up to 32 times that.
	FirstBackoff = 100 * time.Millisecond

	dialTimeout = 3 * time.Second
	// A page of GetAccountAuthorizationDetails can take many seconds.
	answerTimeout = 45 * time.Second
)

// LoadConfig follows the SDK's usual chain. profile may be empty.
func LoadConfig(ctx context.Context, profile string) (aws.Config, error) {
	client := awshttp.NewBuildableClient().
		WithDialerOptions(func(d *net.Dialer) { d.Timeout = dialTimeout }).
		WithTransportOptions(func(t *http.Transport) { t.ResponseHeaderTimeout = answerTimeout })
	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithSharedConfigProfile(profile), config.WithDefaultRegion("us-east-1"), config.WithAppID(AppID),
		config.WithHTTPClient(client), config.WithLogger(logging.Nop{}),
		config.WithRetryer(func() aws.Retryer { return NewRetryer(FirstBackoff) }))
	// AWS_MAX_ATTEMPTS is usually set for other tools, and must not cut our patience with throttling.
	cfg.RetryMaxAttempts = 0
	return cfg, err
}

// NewRetryer is patient with throttling and gives up quickly on anything else.
func NewRetryer(firstBackoff time.Duration) aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = throttledAttempts
		o.RateLimiter = ratelimit.None
		o.Retryables = append(o.Retryables, retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			if IsThrottled(err) {
				return aws.TrueTernary
			}
			return aws.UnknownTernary
		}))
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, err error) (time.Duration, error) {
			if attempt >= otherAttempts && !IsThrottled(err) {
				return 0, err
			}
			longest := firstBackoff << min(max(attempt-1, 0), 5)
			return longest/2 + rand.N(longest/2+1), nil //nolint:gosec // Jitter needs no secrecy.
		})
	})
}

// IsThrottled reports whether AWS asked us to slow down.
func IsThrottled(err error) bool {
	var response *awshttp.ResponseError
	return retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool() ||
		errors.As(err, &response) && response.Response.Response != nil && response.HTTPStatusCode() == http.StatusTooManyRequests
}

// limitIAM holds a slot through a call's retries, so that throttling lowers the rate of all calls.
func limitIAM(slots chan struct{}) func(*middleware.Stack) error {
	limiter := middleware.InitializeMiddlewareFunc("LimitIAM", func(
		ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
	) (middleware.InitializeOutput, middleware.Metadata, error) {
		if middleware.GetServiceID(ctx) != "IAM" {
			return next.HandleInitialize(ctx, in)
		}
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			return next.HandleInitialize(ctx, in)
		case <-ctx.Done():
			return middleware.InitializeOutput{}, middleware.Metadata{}, ctx.Err()
		}
	})
	return func(stack *middleware.Stack) error { return stack.Initialize.Add(limiter, middleware.Before) }
}
