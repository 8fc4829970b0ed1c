// Package launch turns the errors of instance launches into causes and fixes. It calls nothing:
// package evidence reads what an account can add.
package launch

import (
	"cmp"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/clustersweep/clustersweep/events"
	"github.com/clustersweep/clustersweep/shared/finding"
	"github.com/clustersweep/clustersweep/shared/owner"
	"github.com/clustersweep/clustersweep/shared/prose"
	"github.com/clustersweep/clustersweep/shared/snapshot"
)

// CloudTrail cuts messages at this length too. No name in AWS is longer than maxName.
const (
	maxMessage = 1024
	maxName    = 256
	maxGroups  = 16
)

// Failure is one failed launch. What its source does not tell is empty.
type Failure struct {
	// ID is equal for two reports of one attempt.
	ID              string
	Account, Region string
	Time            time.Time

	ErrorCode, Message string

	Cluster string
	// Controller is the name of the program that launched, and Principal the ARN that it used.
	Controller, Principal string

	InstanceType, Zone, Subnet string
	// Profile is a name. Groups are ids or names; Group is the one that the error is about.
	Profile, Group     string
	Groups             []string
	VolumeType, KMSKey string
	ScalingGroup       string
	Instance           string
	// Action and Target are what a policy refused, and Policy is the kind of that policy.
	Action, Target, Policy string

	cause *cause
}

// Code is the failure's cause.
func (f *Failure) Code() finding.Code { return f.cause.code }

// Needs is what reading the account could add.
func (f *Failure) Needs() Need {
	if f.ScalingGroup != "" && f.Cluster == "" && !f.cause.regional {
		return f.cause.needs | NeedCluster
	}
	return f.cause.needs
}

// Missing is the profile or group for want of which the launch failed, if that is why.
func (f *Failure) Missing() (kind snapshot.Kind, name string) {
	switch f.Code() {
	case finding.LaunchProfileNotFound:
		return snapshot.KindProfile, f.Profile
	case finding.LaunchGroupNotFound:
		return snapshot.KindGroup, f.Group
	default:
		return "", ""
	}
}

// clues are what EC2's messages tell. The message knows better than the request which of several is at fault.
var clues = []struct {
	pattern *regexp.Regexp
	field   func(*Failure) *string
}{
	{regexp.MustCompile(`ecurity group ['‘]([^'’]+)['’]|\b(sg-[0-9a-f]+)\b`), func(f *Failure) *string { return &f.Group }},
	{regexp.MustCompile(`(subnet-[0-9a-f]+)\b`), func(f *Failure) *string { return &f.Subnet }},
	{regexp.MustCompile(`Value \(([^)]+)\) for parameter iamInstanceProfile`), func(f *Failure) *string { return &f.Profile }},
	{regexp.MustCompile(`(?:instance type \(|sufficient )([a-z][\w-]*\.[\w-]+)`), func(f *Failure) *string { return &f.InstanceType }},
	{regexp.MustCompile(`Availability Zone (?:you requested )?\(([\w-]+)\)`), func(f *Failure) *string { return &f.Zone }},
	{regexp.MustCompile(`olume type '?([a-z]{2}\d|standard)\b`), func(f *Failure) *string { return &f.VolumeType }},
	{regexp.MustCompile(`User: (arn:\S+)`), func(f *Failure) *string { return &f.Principal }},
	{regexp.MustCompile(`to perform: ([\w-]+:\w+)`), func(f *Failure) *string { return &f.Action }},
	{regexp.MustCompile(`on resource: (\S*[^\s.])`), func(f *Failure) *string { return &f.Target }},
	{regexp.MustCompile(`(?:because no|explicit deny in an?) ([\w -]{1,40}?(?:policy|boundary))`), func(f *Failure) *string { return &f.Policy }},
}

// classified completes a failure from its message and gives it its cause. Dry runs that would have worked yield nothing.
func (f Failure) classified() []Failure {
	if f.ErrorCode = events.BareErrorCode(f.ErrorCode); f.ErrorCode == "DryRunOperation" {
		return nil
	}
	// The encoded part is long, differs every time, and takes a further permission to read.
	f.Message, _, _ = strings.Cut(f.Message, " Encoded authorization failure message")
	f.Message = prose.Cut(strings.Join(strings.Fields(prose.Cut(f.Message, 4*maxMessage)), " "), maxMessage)
	for _, clue := range clues {
		if match := clue.pattern.FindStringSubmatch(f.Message); match != nil {
			*clue.field(&f) = cmp.Or(match[1:]...)
		}
	}
	if f.Group == "" && len(f.Groups) == 1 {
		f.Group = f.Groups[0]
	}
	f.Profile = f.Profile[strings.LastIndex(f.Profile, "/")+1:]
	f.Cluster = cmp.Or(f.Cluster, infraIDIn(f.Profile), infraIDIn(f.ScalingGroup), infraIDIn(principalName(f.Principal)))
	f.cause = causeOf(f.ErrorCode, strings.ToLower(f.Message))
	f.bound()
	return []Failure{f}
}

// bound keeps a forged event from filling memory, the ledger or an alert.
func (f *Failure) bound() {
	f.Groups = append([]string(nil), f.Groups[:min(len(f.Groups), maxGroups)]...)
	for i, group := range f.Groups {
		f.Groups[i] = prose.Cut(group, maxName)
	}
	for _, field := range []*string{
		&f.ID, &f.Account, &f.Region, &f.ErrorCode, &f.Cluster, &f.Principal, &f.InstanceType, &f.Zone, &f.Subnet,
		&f.Profile, &f.Group, &f.VolumeType, &f.KMSKey, &f.ScalingGroup, &f.Instance,
	} {
		*field = prose.Cut(*field, maxName)
	}
}

func infraIDIn(name string) string {
	if id := owner.Suggested(name, "/"); owner.IsInfraID(id) {
		return id
	}
	return ""
}

// principalName is the user or role in an ARN.
func principalName(arn string) string {
	if strings.Contains(arn, ":assumed-role/") {
		arn = path.Dir(arn)
	}
	return arn[strings.LastIndex(arn, "/")+1:]
}

// ClusterOf is the cluster that an instance's or a scaling group's tags name, or empty.
func ClusterOf(tags snapshot.Tags) string {
	return cmp.Or(append(owner.ByTags(tags), owner.Mentioned(tags)...)...)
}
