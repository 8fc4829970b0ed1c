package hub

import (
	"cmp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/securityhub/types"

	"github.com/clustersweep/clustersweep/shared/alert"
	"github.com/clustersweep/clustersweep/shared/finding"
)

const timeLayout = "2006-01-02T15:04:05.000Z"

// format gives a finding in AWS's Security Finding Format. Security Hub takes only findings of the
// caller's own account, so the account concerned is in the id and the product fields.
func (h *Hub) format(account string, u update) types.AwsSecurityFinding {
	f := u.Finding
	state, compliance := types.RecordStateActive, types.ComplianceStatusFailed
	if u.resolved {
		state, compliance = types.RecordStateArchived, types.ComplianceStatusPassed
	}
	severity := types.SeverityLabel(strings.ToUpper(string(f.Severity)))
	if f.Severity == finding.Info {
		severity = types.SeverityLabelInformational
	}
	product := arn.ARN{
		Partition: h.partition, Service: "securityhub", Region: h.origin.Region,
		AccountID: h.origin.Account, Resource: "product/" + h.origin.Account + "/default",
	}
	formatted := types.AwsSecurityFinding{
		SchemaVersion: aws.String("2018-10-08"),
		Id:            aws.String(h.origin.Stack + "/" + account + "/" + u.identity),
		ProductArn:    aws.String(product.String()),
		ProductName:   aws.String("clustersweep"),
		GeneratorId:   aws.String("clustersweep/" + string(f.Code)),
		AwsAccountId:  &h.origin.Account,
		CreatedAt:     aws.String(u.Created.UTC().Format(timeLayout)),
		UpdatedAt:     aws.String(u.Updated.UTC().Format(timeLayout)),
		Title:         field(string(f.Code)+" "+f.Resource.Label(), 256),
		Description:   field("Account "+account+": "+strings.Join(append([]string{f.Summary}, f.Evidence...), " | "), 1024),
		RecordState:   state,
		Compliance:    &types.Compliance{Status: compliance},
		ProductFields: map[string]string{"clustersweep/account": account, "clustersweep/status": string(f.Status)},
		FindingProviderFields: &types.FindingProviderFields{
			Severity: &types.FindingProviderSeverity{Label: severity},
			Types:    []string{"Software and Configuration Checks/AWS Security Best Practices"},
		},
		Resources: []types.Resource{{
			Type: aws.String("Other"), Id: field(cmp.Or(f.Resource.ID, f.Resource.Name, account), 512),
			Partition: types.Partition(h.partition), Region: aws.String(cmp.Or(f.Region, h.origin.Region)),
		}},
	}
	if f.Cluster != "" {
		formatted.ProductFields["clustersweep/cluster"] = *field(f.Cluster, 512)
	}
	if f.Fix != "" {
		formatted.Remediation = &types.Remediation{Recommendation: &types.Recommendation{Text: field(f.Fix, 512)}}
	}
	return formatted
}

func field(text string, size int) *string { return aws.String(alert.Field(text, size)) }
