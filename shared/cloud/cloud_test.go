package cloud_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clustersweep/clustersweep/shared/cloud"
)

// configFor loads the real configuration, aimed at a server on loopback and with short waits.
func configFor(t *testing.T, endpoint, accessKey string) aws.Config {
	t.Helper()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": accessKey, "AWS_SECRET_ACCESS_KEY": accessKey, "AWS_PROFILE": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_MAX_ATTEMPTS": "2",
	} {
		t.Setenv(name, value)
	}
	cfg, err := cloud.LoadConfig(t.Context(), "")
	require.NoError(t, err)
	cfg.Retryer = func() aws.Retryer { return cloud.NewRetryer(time.Microsecond) }
	return cfg
}

func TestFailuresNameTheirCauseAfterTheRightNumberOfAttempts(t *testing.T) {
	for _, c := range []struct {
		code     string
		status   int
		attempts int32
		cause    string
	}{
		{"Throttling", 400, 10, "iam:ListRoles is still throttled"},
		{"TooBusy", 429, 10, "iam:ListRoles is still throttled"},
		{"ServiceFailure", 500, 3, "iam:ListRoles failed with ServiceFailure"},
		{"AccessDenied", 403, 1, "iam:ListRoles is denied"},
		{"ExpiredToken", 403, 3, "credentials have expired"}, // The SDK fetches them anew for each attempt.
		{"InvalidClientTokenId", 403, 1, "does not accept the credentials"},
	} {
		t.Run(c.code, func(t *testing.T) {
			var attempts atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				attempts.Add(1)
				http.Error(w, fmt.Sprintf("<ErrorResponse><Error><Code>%s</Code></Error></ErrorResponse>", c.code), c.status)
			}))
			defer server.Close()
			account := cloud.NewAccount(configFor(t, server.URL, "testing"), "123456789012", "aws", 1)
			_, err := cloud.Client(account, "", iam.NewFromConfig).ListRoles(t.Context(), &iam.ListRolesInput{})
			require.Contains(t, cloud.Explain(err).Cause, c.cause)
			require.Equal(t, c.attempts, attempts.Load())
		})
	}
}

func answeredBy(t *testing.T, handler http.HandlerFunc) *cloud.Account {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return cloud.NewAccount(configFor(t, server.URL, "testing"), "123456789012", "aws", 1)
}

func TestAnEmptyAnswerIsNoListingOfNothing(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"of length 0": func(http.ResponseWriter, *http.Request) {},
		"in chunks":   func(w http.ResponseWriter, _ *http.Request) { assert.NoError(t, http.NewResponseController(w).Flush()) },
		"no content":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) },
	} {
		t.Run(name, func(t *testing.T) {
			account := answeredBy(t, handler)
			_, err := cloud.Client(account, "", iam.NewFromConfig).ListRoles(t.Context(), &iam.ListRolesInput{})
			require.Error(t, err)
			require.Contains(t, cloud.Explain(err).Cause, "iam:ListRoles failed: the answer was empty")
			_, err = cloud.Client(account, "", dynamodb.NewFromConfig).Query(t.Context(), &dynamodb.QueryInput{TableName: new("ledger")})
			require.ErrorContains(t, err, "the answer was empty")
			_, err = cloud.Client(account, "", iam.NewFromConfig).DeleteRole(t.Context(), &iam.DeleteRoleInput{RoleName: new("r")})
			require.NoError(t, err, "a change has nothing to say")
		})
	}
}

func TestAnAnswerOfUnknownLengthArrivesWhole(t *testing.T) {
	account := answeredBy(t, func(w http.ResponseWriter, _ *http.Request) {
		assert.NoError(t, http.NewResponseController(w).Flush())
		fmt.Fprint(w, "<ListRolesResponse><ListRolesResult><Roles><member/></Roles></ListRolesResult></ListRolesResponse>")
	})
	listed, err := cloud.Client(account, "", iam.NewFromConfig).ListRoles(t.Context(), &iam.ListRolesInput{})
	require.NoError(t, err)
	require.Len(t, listed.Roles, 1)
}

func TestConnectExplainsWhyTheAccountIsOutOfReach(t *testing.T) {
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()
	for accessKey, want := range map[string]string{"": "no AWS credentials were found", "testing": "cannot reach " + closed.URL} {
		_, err := cloud.Connect(t.Context(), configFor(t, closed.URL, accessKey), 1)
		require.ErrorContains(t, err, want)
	}
}

func TestIAMCallsInFlightAreLimited(t *testing.T) {
	const limit = 3
	var inFlight, excess atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if inFlight.Add(1) > limit {
			excess.Add(1)
		}
		time.Sleep(5 * time.Millisecond)
		inFlight.Add(-1)
		_, err := w.Write([]byte("<ListRolesResponse><ListRolesResult/></ListRolesResponse>"))
		assert.NoError(t, err)
	}))
	defer server.Close()
	account := cloud.NewAccount(configFor(t, server.URL, "testing"), "123456789012", "aws", limit)
	var calls sync.WaitGroup
	for range 10 * limit {
		calls.Go(func() {
			_, err := cloud.Client(account, "", iam.NewFromConfig).ListRoles(t.Context(), &iam.ListRolesInput{})
			assert.NoError(t, err)
		})
	}
	calls.Wait()
	require.Zero(t, excess.Load())
}
