// Package cloud hands out AWS clients for one account, with the retry and concurrency rules that they all share.
package cloud

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

const (
	// AppID marks our calls in CloudTrail's user agent, and names our role sessions.
	AppID           = "clustersweep"
	identityTimeout = 10 * time.Second
)

// Account is a way into one AWS account.
type Account struct {
	ID        string
	Partition string
	// Caller is the ARN behind the credentials, if it is known.
	Caller string

	base     aws.Config
	iamSlots chan struct{}
	clients  sync.Map
	frozen   bool
}

// NewAccount makes no call. At most iamConcurrency IAM calls are in flight at once.
func NewAccount(cfg aws.Config, id, partition string, iamConcurrency int) *Account {
	return &Account{ID: id, Partition: partition, base: cfg, iamSlots: make(chan struct{}, iamConcurrency)}
}

// Connect asks whose credentials cfg holds, and so finds out early whether they work.
func Connect(ctx context.Context, cfg aws.Config, iamConcurrency int) (*Account, error) {
	ctx, cancel := context.WithTimeout(ctx, identityTimeout)
	defer cancel()
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return nil, &AccessError{Problem: credentialsProblem(err), cause: err}
	}
	identity, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return nil, &AccessError{Problem: Explain(err), cause: err}
	}
	caller, err := arn.Parse(aws.ToString(identity.Arn))
	if err != nil {
		return nil, fmt.Errorf("reading the caller's identity: %w", err)
	}
	account := NewAccount(cfg, aws.ToString(identity.Account), caller.Partition, iamConcurrency)
	account.Caller = caller.String()
	return account, nil
}

// Assume reaches another account through a role, given with its path. The role is assumed on first use.
func (a *Account) Assume(id, role string) *Account {
	roleARN := arn.ARN{Partition: a.Partition, Service: "iam", AccountID: id, Resource: "role/" + role}.String()
	cfg := a.base.Copy()
	cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(
		sts.NewFromConfig(a.base), roleARN, func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = AppID }))
	member := NewAccount(cfg, id, a.Partition, cap(a.iamSlots))
	member.Caller = roleARN
	return member
}

// Region is the region of the configuration.
func (a *Account) Region() string { return a.base.Region }

type clientKey struct {
	service reflect.Type
	region  string
}

// Client returns the account's client of a service, such as Client(a, region, ec2.NewFromConfig).
// An empty region, as for a global service, means the configuration's.
func Client[C, Options any](a *Account, region string, newClient func(aws.Config, ...func(*Options)) *C) *C {
	key := clientKey{reflect.TypeFor[C](), region}
	client, made := a.clients.Load(key)
	if !made {
		cfg := a.base.Copy()
		if region != "" {
			cfg.Region = region
		}
		cfg.APIOptions = append(cfg.APIOptions[:len(cfg.APIOptions):len(cfg.APIOptions)], limitIAM(a.iamSlots), refuseEmptyAnswers)
		if a.frozen {
			cfg.APIOptions = append(cfg.APIOptions, askOnce())
		}
		client, _ = a.clients.LoadOrStore(key, newClient(cfg))
	}
	return client.(*C) //nolint:forcetypeassert // The key holds the type.
}
