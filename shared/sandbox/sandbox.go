// Package sandbox is a small in-memory AWS account behind the real SDK clients. It serves the demo and the fast
// tests. Where AWS's documentation leaves room, it takes the reading that is hardest on the caller.
//
// Builders such as Profile and Instance set an account up, Config and Cloud lead into it, Before and After inject
// faults, Handle adds operations, and Calls and Dump show what happened. Everything is safe for concurrent use.
package sandbox

import (
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/clustersweep/clustersweep/shared/cloud"
)

const (
	// AccountID is the id of the account that New returns.
	AccountID = "123456789012"
	// Home and Europe are the regions that New enables by default.
	Home   = "us-east-1"
	Europe = "eu-west-1"

	iamConcurrency = 4
)

// organization is what the accounts of one sandbox share. Its lock guards all of their state.
type organization struct {
	sync.Mutex
	accounts []*Account
	// callers holds who is behind each access key.
	callers map[string]caller
	serial  int
}

type caller struct {
	account *Account
	arn     string
}

// Account is one AWS account. Through its Clock it is an engine.Clock too.
type Account struct {
	*Clock
	ID string

	org     *organization
	regions []string
	// units are its organizational units, nearest first.
	units []string
	store

	paging        Paging
	lag           time.Duration
	calls         []*Call
	before, after []*Hook
	added         operations
}

// New returns an account in which each region has only its default VPC. The first region is the default one.
func New(regions ...string) *Account {
	if len(regions) == 0 {
		regions = []string{Home, Europe}
	}
	org := &organization{callers: map[string]caller{}}
	return org.open(AccountID, &Clock{}, regions, nil)
}

// Member adds an account to a's organization, under organizational units given nearest first.
// It has the same regions and clock, and any role in it can be assumed.
func (a *Account) Member(id string, units ...string) *Account {
	return a.org.open(id, a.Clock, a.regions, units)
}

func (o *organization) open(id string, clock *Clock, regions, units []string) *Account {
	a := &Account{Clock: clock, ID: id, org: o, regions: regions, units: units, store: newStore()}
	o.Lock()
	o.accounts = append(o.accounts, a)
	o.callers[a.accessKey()] = caller{a, a.iamARN("user/sandbox")}
	o.Unlock()
	for _, region := range regions {
		a.VPC(defaultName, "172.31.0.0/16", In(region))
	}
	return a
}

func (a *Account) accessKey() string { return "SANDBOX" + a.ID }

// Regions lists the enabled regions, the default one first.
func (a *Account) Regions() []string { return a.regions }

// Config leads any SDK client into the account. No call leaves the process.
func (a *Account) Config() aws.Config {
	return aws.Config{
		Region:         a.regions[0],
		AppID:          cloud.AppID,
		Credentials:    credentials.NewStaticCredentialsProvider(a.accessKey(), "sandbox", ""),
		BaseEndpoint:   aws.String("http://127.0.0.1:1"),
		HTTPClient:     noNetwork{},
		Retryer:        func() aws.Retryer { return cloud.NewRetryer(time.Microsecond) },
		ServiceOptions: []func(string, any){a.org.attach},
	}
}

// Cloud returns a new way into the account, as the engine takes it.
func (a *Account) Cloud() *cloud.Account {
	account := cloud.NewAccount(a.Config(), a.ID, "aws", iamConcurrency)
	account.Caller = a.iamARN("user/sandbox")
	return account
}

type noNetwork struct{}

func (noNetwork) Do(*http.Request) (*http.Response, error) {
	return nil, errors.New("the sandbox sends no HTTP request")
}
