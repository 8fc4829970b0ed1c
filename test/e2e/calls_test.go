//go:build e2e

package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
)

// call is one AWS request, read off the wire.
type call struct {
	key, region, action string
	// form holds the parameters of the query protocols, and input those of the JSON ones.
	form  url.Values
	input struct {
		TableName, QueueURL string
		Entries             []struct{ EventBusName, Source, DetailType, Detail string }
		LookupAttributes    []struct{ AttributeValue string }
	}
	body string
}

var credentialScope = regexp.MustCompile(`Credential=([^/]+)/\d+/([^/]+)/([^/]+)/`)

// restActions names the calls of the services that put no action in a request.
var restActions = map[string]*regexp.Regexp{
	"eks:ListClusters":                regexp.MustCompile(`^eks GET /clusters(\?|$)`),
	"eks:DescribeCluster":             regexp.MustCompile(`^eks GET /clusters/[^/]+$`),
	"eks:ListNodegroups":              regexp.MustCompile(`^eks GET /clusters/[^/]+/node-groups(\?|$)`),
	"eks:DescribeNodegroup":           regexp.MustCompile(`^eks GET /clusters/[^/]+/node-groups/`),
	"route53:ListHostedZones":         regexp.MustCompile(`^route53 GET /[\d-]+/hostedzone(\?|$)`),
	"route53:ListTagsForResource":     regexp.MustCompile(`^route53 GET /[\d-]+/tags/hostedzone/`),
	"route53:ListTagsForResources":    regexp.MustCompile(`^route53 POST /[\d-]+/tags/hostedzone$`),
	"s3:ListAllMyBuckets":             regexp.MustCompile(`^s3 GET /(\?|$)`),
	"s3:GetBucketTagging":             regexp.MustCompile(`^s3 GET /[^/]+/?\?tagging`),
	"securityhub:BatchImportFindings": regexp.MustCompile(`^securityhub POST /findings/import$`),
}

func readCall(r *http.Request) (c call, err error) {
	body, err := io.ReadAll(r.Body)
	c.body, r.Body = string(body), io.NopCloser(strings.NewReader(string(body)))
	scope := credentialScope.FindStringSubmatch(r.Header.Get("Authorization"))
	if err != nil || scope == nil {
		return c, err
	}
	service := scope[3]
	c.key, c.region = scope[1], scope[2]
	switch target := r.Header.Get("X-Amz-Target"); {
	case target != "":
		c.action = service + ":" + strings.TrimPrefix(path.Ext(target), ".")
		return c, json.Unmarshal(body, &c.input)
	case strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded"):
		c.form, err = url.ParseQuery(c.body)
		c.action = service + ":" + c.form.Get("Action")
		return c, err
	}
	c.action = service + " " + r.Method + " " + r.URL.RequestURI()
	for action, request := range restActions {
		if request.MatchString(c.action) {
			c.action = action
			break
		}
	}
	return c, nil
}

// accesses lists what IAM is asked about a call, as the Service Authorization Reference describes it.
func (c call) accesses(w *world, account string) []access {
	service, operation, _ := strings.Cut(c.action, ":")
	regional := func(resource string) string { return regionalARN(service, c.region, account, resource) }
	on := func(resource string) []access { return []access{{action: c.action, resource: resource}} }
	switch {
	case service == "dynamodb":
		return on(regional("table/" + c.input.TableName))
	case service == "sqs":
		return []access{{action: strings.TrimSuffix(c.action, "Batch"), resource: regional(path.Base(c.input.QueueURL))}}
	case service == "events":
		return on(regional("event-bus/" + c.input.Entries[0].EventBusName))
	case service == "securityhub":
		return on(regional("product/" + account + "/default"))
	case service == "sts":
		return []access{{c.action, c.form.Get("RoleArn"), map[string]string{"aws:ResourceOrgID": w.organization}}}
	case service == "sns":
		key := w.keyOfTopic(c.form.Get("TopicArn"))
		return append(on(c.form.Get("TopicArn")), access{action: "kms:GenerateDataKey", resource: key}, access{action: "kms:Decrypt", resource: key})
	case regexp.MustCompile(`^(Describe|Get|List|Lookup)`).MatchString(operation):
		return on("*")
	case service == "iam":
		return c.iamChange(w.accountByID(account))
	case service == "ec2":
		return c.ec2Change(w.accountByID(account), operation)
	}
	return on("*")
}

func (c call) iamChange(a *account) []access {
	role := access{c.action, "arn:aws:iam::" + a.ID + ":role/" + c.form.Get("RoleName"), nil}
	name := c.form.Get("InstanceProfileName")
	if name == "" {
		role.context = c.tagContext(a.roleTags(c.form.Get("RoleName")))
		return []access{role}
	}
	profile := access{c.action, "arn:aws:iam::" + a.ID + ":instance-profile/" + name, c.tagContext(a.profileTags(name))}
	switch {
	case c.action == "iam:AddRoleToInstanceProfile":
		return []access{profile, {"iam:PassRole", role.resource, map[string]string{"iam:PassedToService": "ec2.amazonaws.com"}}}
	case c.tagsAtCreation():
		return []access{profile, {"iam:TagInstanceProfile", profile.resource, profile.context}}
	}
	return []access{profile}
}

func (c call) ec2Change(a *account, operation string) []access {
	arn := func(resource string) string { return regionalARN("ec2", c.region, a.ID, resource) }
	if template := c.form.Get("LaunchTemplateId"); template != "" {
		return []access{{c.action, arn("launch-template/" + template), c.tagContext(a.ec2Tags(template))}}
	}
	group := c.form.Get("GroupId")
	accesses := []access{{c.action, arn("security-group/" + group), c.tagContext(a.ec2Tags(group))}}
	if vpc := c.form.Get("VpcId"); vpc != "" {
		accesses = append(accesses, access{c.action, arn("vpc/" + vpc), nil})
	}
	if c.tagsAtCreation() {
		created := arn(c.form.Get("TagSpecification.1.ResourceType") + "/new")
		accesses = append(accesses, access{"ec2:CreateTags", created, map[string]string{"ec2:CreateAction": operation}})
	}
	return accesses
}

var tagKeyParameter = regexp.MustCompile(`^(Tags\.member|TagSpecification\.\d+\.Tag)\.\d+\.Key$`)

func (c call) tagsAtCreation() bool { return len(c.tagContext(nil)) > 0 }

// tagContext has the keys of the request's and the resource's tags. No policy tests their values.
func (c call) tagContext(resourceTags []string) map[string]string {
	context := map[string]string{}
	for parameter := range c.form {
		if tagKeyParameter.MatchString(parameter) {
			context["aws:RequestTag/"+c.form.Get(parameter)] = ""
		}
	}
	for _, key := range resourceTags {
		context["aws:ResourceTag/"+key] = ""
	}
	return context
}
